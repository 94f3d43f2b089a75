"""`tabside ask`: one answer from a headless browser. Standard output holds the answer and nothing else."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Error, Page, sync_playwright
from tqdm import tqdm

from .._errors import TabsideError
from .assets import HERE, asset_folder
from .chromium import launch_chromium
from .models import find_model, is_url
from .server import Server

CUT_SHORT = {"maxTokens": "it reached the limit on tokens", "contextLimit": "the model's context is full"}


def _events(page: Page, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    reader = page.evaluate_handle(
        "async (text) => (await import('/ask.js')).ask(JSON.parse(text))", json.dumps(request)
    )
    while event := reader.evaluate("async (reader) => (await reader.read()).value"):
        yield event


def _show(events: Iterator[dict[str, Any]]) -> None:
    with tqdm(desc="Loading", unit="B", unit_scale=True, leave=False, disable=None) as bar:
        for event in events:
            match event:
                case {"progress": progress}:
                    bar.total = progress.get("totalBytes")
                    bar.update((progress.get("loadedBytes") or bar.n) - bar.n)
                case {"text": text}:
                    bar.close()
                    print(text, end="", flush=True)
                case {"error": error}:
                    raise TabsideError(error["code"], error["message"])
                case {"stopReason": reason, "warnings": warnings}:
                    bar.close()
                    print(flush=True)
                    for warning in warnings:
                        print(f"tabside: {warning['message']}", file=sys.stderr)
                    if reason in CUT_SHORT:
                        print(f"tabside: The answer was cut short: {CUT_SHORT[reason]}.", file=sys.stderr)


def run(
    prompt: str, model: str, system: str | None, temperature: float | None, max_tokens: int | None, models: Path
) -> None:
    if prompt == "-":
        prompt = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    if not prompt.strip():
        raise TabsideError("INVALID_MESSAGE", "The prompt is empty.")
    if temperature is not None and not math.isfinite(temperature):
        raise TabsideError("INVALID_OPTION", f"--temperature must be a finite number, not {temperature}.")
    local = None if is_url(model) else find_model(model, models)
    messages = [{"role": role, "content": text} for role, text in [("system", system), ("user", prompt)] if text]
    settings = {"temperature": temperature, "maxTokensPerRound": max_tokens}

    with Server() as server, sync_playwright() as playwright:
        server.mount("/", HERE / "pages/ask")
        server.mount("/dist", asset_folder("dist"))
        request = {
            "model": local.serve(server) if local else {"url": model},
            "messages": messages,
            "options": {name: value for name, value in settings.items() if value is not None},
        }
        page = launch_chromium(playwright).new_page()
        try:
            page.goto(server.url)
            _show(_events(page, request))
        except Error as error:
            raise TabsideError("ENGINE_CRASHED", f"The browser failed: {error.message.splitlines()[0]}") from error

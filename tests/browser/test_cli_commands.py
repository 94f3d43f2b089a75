"""`tabside ask` and `tabside export`, ending in the tiny model's answer."""

import hashlib
import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tabside.cli import main
from tabside.cli.manifest import MANIFEST, files_in
from tests.support import ROOT
from tests.support.answer import ANSWER, QUESTION


def ask(*args, **options):
    command = [sys.executable, "-m", "tabside.cli", "ask", *map(str, args)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "py")}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, **options)


def test_ask_prints_what_the_api_gives(tab, tiny_gguf, tiny_url):
    done = ask("--model", tiny_gguf, "--temperature", 0, "--max-tokens", 8, "-", input=QUESTION)
    assert (done.returncode, done.stdout) == (0, tab.run(ANSWER, tiny_url) + "\n"), done.stderr
    assert "cut short" in done.stderr


def test_ask_reports_a_failed_download(serve):
    url = f"{serve({'Access-Control-Allow-Origin': '*'}).url}/files/absent.gguf"
    done = ask("--model", url, QUESTION)
    assert (done.returncode, done.stdout) == (1, "")
    assert url in done.stderr
    assert "DOWNLOAD_FAILED" in done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([" "], "prompt is empty"),
        (["--model", "absent.gguf", "Hi"], "no file"),
        (["--model", __file__, "Hi"], "not a GGUF"),
    ],
)
def test_ask_names_bad_input(capsys, args, message):
    assert main(["ask", *args]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("engine", ["wllama", "transformers"])
def test_an_export_runs_from_a_plain_server_under_a_sub_path(tiny_checkpoint, tmp_path, serve, new_tab, engine):
    out = tmp_path / "out"
    assert (
        main(["export", str(out), "--model", str(tiny_checkpoint), "--engine", engine, "--models", str(tmp_path)]) == 0
    )
    written = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files_in(out).items()}
    del written[MANIFEST]
    assert {name: file["sha256"] for name, file in json.loads((out / MANIFEST).read_text())["files"].items()} == written
    assert [path.stem for path in (out / "tabside/engines").iterdir()] == [engine]
    assert not any("web-llm" in name for name in written)

    url = serve({}).mount("/my/app", out) + "/"
    page = new_tab(url="about:blank").page
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    expect(page.get_by_role("status")).to_contain_text("Ready", timeout=60_000)
    page.get_by_label("Message").fill(QUESTION)
    page.get_by_role("button", name="Send").click()
    expect(page.locator(".assistant")).not_to_be_empty(timeout=30_000)
    assert [request for request in requests if not request.startswith((url, "blob:", "data:"))] == []


def test_export_replaces_only_its_own_files(tiny_gguf, tmp_path, capsys):
    export = ["export", str(tmp_path), "--model", str(tiny_gguf)]
    (tmp_path / "notes.txt").write_text("mine")
    assert main([*export, "--engine", "webllm"]) == 0
    assert main(export) == 0
    assert not (tmp_path / "tabside/engines/webllm.js").exists()
    (tmp_path / "index.html").write_text("edited")
    assert main(export) == 1
    assert "index.html" in capsys.readouterr().err
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "index.html")] == ["mine", "edited"]

"""Sources that leave the choice to us: a name, or nothing at all."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from .._errors import TabsideError
from .._port.peer import Port
from .candidates import Candidate, Device, candidates, lacking, too_large
from .catalogue import CATALOGUE, CPU_DEFAULT, GPU_DEFAULTS, Entry, find
from .options import Choice, LoadOptions, Verdict, choice_of

Judged = list[tuple[Candidate, Verdict]]


@dataclass(frozen=True)
class Listing:
    """Each list is in order of preference. A load takes the first verdict that has no `reason`."""

    automatic: list[Verdict]
    catalogue: list[Verdict]


async def from_name(port: Port, name: str | None, options: LoadOptions) -> Choice:
    if name is None:
        return _first(await _judge_defaults(port, await port.call("device.probe"), options), options)
    if entry := find(name):
        return _first(_judge(entry, await port.call("device.probe"), options), options)
    if webllm_id := re.fullmatch(r"(?:mlc-ai/)?([\w.-]+-MLC[\w-]*)", name, re.IGNORECASE):
        return choice_of("webllm", options, source=webllm_id[1])
    # Otherwise `models/small` might be a path, and asking the hub for it would be a request that nobody meant.
    if options.engine == "transformers" and re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        return choice_of("transformers", options, source=options.hub_folder(name))
    names = ", ".join(entry.name for entry in CATALOGUE)
    advice = "Give the URL of a GGUF file or of a folder (a relative one starts with ./), or one of"
    raise TabsideError("INVALID_MODEL", f"No model is named {name[:200]!r}. {advice}: {names}.")


async def after_chrome(port: Port, options: LoadOptions, reason: str) -> Choice:
    """The automatic choice, once Chrome's model has been ruled out for `reason`."""
    (chrome, verdict), *rest = await _judge_defaults(port, await port.call("device.probe"), options)
    return _first([(chrome, replace(verdict, reason=reason)), *rest], options)


async def list_models(port: Port, options: LoadOptions) -> Listing:
    device = await port.call("device.probe")
    return Listing(
        [verdict for _, verdict in await _judge_defaults(port, device, options)],
        [verdict for entry in CATALOGUE for _, verdict in _judge(entry, device, options)],
    )


def _judge(entry: Entry, device: Device, options: LoadOptions) -> Judged:
    return [_verdict(candidate, device, options) for candidate in candidates(entry, options)]


async def _judge_defaults(port: Port, device: Device, options: LoadOptions) -> Judged:
    def ways(name: str) -> list[Candidate]:
        found = [way for entry in CATALOGUE if entry.name == name for way in candidates(entry, options)]
        # WebLLM fetches code from a host of its own, so it is used only when it is asked for.
        return [way for way in found if way.engine != "webllm" or options.engine == "webllm"]

    cached = [url for model in await port.call("cache.list") for url in model["files"]]
    chrome = [Candidate("Chrome's built-in model", "chrome")] if options.engine in ("auto", "chrome") else []
    larger = [way for name in GPU_DEFAULTS for way in ways(name) if way.backend == "webgpu"]
    if options.engine == "webllm":
        larger = ways(GPU_DEFAULTS[-1])
    # The last resort is never too large: without room it runs uncached.
    last = [way for way in ways(CPU_DEFAULT) if way.backend == "wasm" or options.backend == "webgpu"]
    return [
        *(_verdict(way, device, options, too_large(way, device, cached)) for way in chrome + larger),
        *(_verdict(way, device, options) for way in last),
    ]


def _verdict(
    way: Candidate, device: Device, options: LoadOptions, otherwise: str | None = None
) -> tuple[Candidate, Verdict]:
    reason = options.objection(way.engine) or lacking(way, device, options) or otherwise
    if way.engine == "webllm" and options.hub_url:
        reason = "WebLLM's own models come only from huggingface.co; give the URL of a folder instead"
    return way, Verdict(way.model, way.engine, way.backend, way.download_bytes, reason)


def _first(judged: Judged, options: LoadOptions) -> Choice:
    verdicts = [verdict for _, verdict in judged]
    for index, (way, verdict) in enumerate(judged):
        if verdict.reason is None:
            choice = choice_of(
                way.engine, options, way.settings, source=way.source, backend=way.backend, dtype=way.dtype
            )
            return replace(choice, passed_over=verdicts[:index], model=way.model)
    name = options.source or "a model"
    if not verdicts:
        asked = f"the engine {options.engine} and the backend {options.backend or 'auto'}"
        raise TabsideError("INVALID_OPTION", f"The catalogue has no files of {name} for {asked}.")
    reasons = "; ".join(dict.fromkeys(str(verdict.reason) for verdict in verdicts))
    by_options = all(options.objection(verdict.engine) for verdict in verdicts)
    raise TabsideError(
        "INVALID_OPTION" if by_options else "PLATFORM_UNSUPPORTED", f"Cannot run {name} here: {reasons}."
    )

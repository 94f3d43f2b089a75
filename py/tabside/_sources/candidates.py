"""The ways to run a catalogue model, and what each needs of the device."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .catalogue import Entry
from .options import LoadOptions

MB = 10**6
Device = dict[str, Any]
"""`Capabilities` of `worker/shared/device.ts`, spelt as there."""


@dataclass(frozen=True)
class Candidate:
    model: str
    engine: str
    backend: str | None = None
    source: str | None = None
    download_bytes: int | None = None
    needs_f16: bool = False
    buffer_bytes: int = 0
    dtype: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def candidates(entry: Entry, options: LoadOptions) -> Iterator[Candidate]:
    """Best first, and only on the engine and backend asked for."""
    for candidate in (*_wllama(entry, options), *_transformers(entry, options), *_webllm(entry)):
        if options.engine in ("auto", candidate.engine) and options.backend in (None, "auto", candidate.backend):
            yield candidate


def _wllama(entry: Entry, options: LoadOptions) -> Iterator[Candidate]:
    repository, file, size = entry.gguf
    folder = options.hub_folder(repository)
    settings = {"model": entry.name} | ({"mmproj": folder + entry.mmproj} if entry.mmproj else {})
    # A GGUF file keeps its embeddings at 8.5 bits or fewer.
    buffer = entry.embedding_mb * MB * 17 // 32
    yield Candidate(entry.name, "wllama", "webgpu", folder + file, size * MB, True, buffer, settings=settings)
    yield Candidate(entry.name, "wllama", "wasm", folder + file, size * MB, settings=settings)


def _transformers(entry: Entry, options: LoadOptions) -> Iterator[Candidate]:
    if entry.onnx is None:
        return
    forms = [("webgpu", "q4f16"), ("webgpu", "q4"), ("wasm", "fp32" if "fp32" in entry.onnx_mb else "q4")]
    for backend, dtype in [("webgpu", options.dtype), ("wasm", options.dtype)] if options.dtype else forms:
        half = dtype.endswith("16")
        size = entry.onnx_mb[dtype] * MB if dtype in entry.onnx_mb else None
        buffer = entry.embedding_mb * MB * (1 if half else 2)
        yield Candidate(entry.name, "transformers", backend, options.hub_folder(entry.onnx), size, half, buffer, dtype)


def _webllm(entry: Entry) -> Iterator[Candidate]:
    if entry.webllm:
        for precision in ("f16", "f32"):
            yield Candidate(entry.name, "webllm", "webgpu", entry.webllm.format(precision), None, precision == "f16")


def lacking(candidate: Candidate, device: Device, options: LoadOptions) -> str | None:
    """What keeps the device from running this at all."""
    gpu = device["gpu"]
    if candidate.engine == "chrome":
        state = {"missing": "not in this browser", "downloadable": "not downloaded yet"}.get(
            device["chrome"], device["chrome"]
        )
        return None if state == "available" else f"Chrome's built-in model is {state}"
    if candidate.backend != "webgpu":
        return None
    if gpu is None:
        return "this browser offers no WebGPU adapter"
    if gpu["software"] and options.backend != "webgpu" and options.engine != "webllm":
        return "the GPU is emulated in software, which is slower than WebAssembly"
    if candidate.needs_f16 and not gpu["shaderF16"]:
        return "the GPU lacks shader-f16"
    if candidate.buffer_bytes > gpu["maxBufferBytes"]:
        limit = gpu["maxBufferBytes"] // MB
        return f"it needs GPU buffers of {candidate.buffer_bytes // MB} MB, and the limit is {limit} MB"
    return None


def too_large(candidate: Candidate, device: Device, cached_urls: list[str]) -> str | None:
    """Why this is more than should be fetched for someone who named no model."""
    size = candidate.download_bytes or 0
    # A phone's browser ends a tab that takes too much, with no error. Only Chromium tells its memory.
    memory = device["memoryGb"] or (2 if device["mobile"] else 4)
    if size * 4 > memory * 1000 * MB:
        return f"{size // MB} MB is more than a quarter of the memory, taken to be {memory} GB"
    free = device["freeStorageBytes"] or 0
    if size > free and not any(url.startswith(str(candidate.source)) for url in cached_urls):
        return f"it needs {size // MB} MB of storage, and {free // MB} MB is free"
    return None

"""What this device can run, and what it has stored. Nothing here downloads a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .._checks import TEXT, read_record
from .._loading import read_load_options
from .._port.casing import from_js
from .._sources import choose
from .runtime import addresses, port
from .tasks import readable


@dataclass(frozen=True)
class CachedModel:
    model: str
    """The name or URL that it was loaded by."""
    bytes: int
    files: list[str]


async def detect_capabilities() -> dict[str, Any]:
    """The GPU, threads, memory, storage and the state of Chrome's built-in model."""
    with readable:
        return dict(from_js(await port.call("device.probe")))


async def list_models(**options: Any) -> choose.Listing:
    """Judges every candidate as `load_language_model` would with these options."""
    with readable:
        return await choose.list_models(port, replace(read_load_options(options), **addresses()))


async def list_cached_models() -> list[CachedModel]:
    with readable:
        return [CachedModel(**model) for model in await port.call("cache.list")]


async def delete_cached_model(model: str | CachedModel) -> bool:
    """Takes an item of `list_cached_models`, its `model`, or the URL of one of its files. False if there was none."""
    with readable:
        name = model.model if isinstance(model, CachedModel) else model
        return bool(await port.call("cache.delete", read_record({"model": name}, {"model": TEXT}).get("model", "")))

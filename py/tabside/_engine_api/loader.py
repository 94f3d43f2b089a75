"""Loads a preset's model on Transformers.js, through the core's loader."""

from __future__ import annotations

from collections.abc import Callable

from .._engine.bridge import BridgeEngine, LoadProgress
from .._model import Model
from .._port.peer import Port
from .._signal import Signal
from .._sources import LoadOptions, resolve
from .config import Config

_AS_GIVEN = "{{ messages[-1]['content'] }}"
"""The bridge's template where a preset has its own, which hands over the finished prompt as one message."""


async def load_preset(
    port: Port,
    base_url: str,
    hub_url: str | None,
    config: Config,
    on_progress: Callable[[LoadProgress], None],
    signal: Signal,
) -> Model:
    options = LoadOptions(
        source=config.folder_url(hub_url),
        base_url=base_url,
        engine="transformers",
        backend=config.backend,
        dtype=config.dtype,
    )
    spec = (await resolve(port, options, signal)).spec
    settings = {
        "contextWindow": config.capabilities["context_window"],
        "minGpuMemoryMb": config.min_gpu_memory_mb,
        "chatTemplate": _AS_GIVEN if config.chat_template else None,
    }
    spec = spec | {"settings": spec.get("settings", {}) | settings}
    return Model(await BridgeEngine.load(port, spec, on_progress, signal), port)

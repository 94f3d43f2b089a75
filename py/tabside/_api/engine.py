"""The engine API, joined to this interpreter's host."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._engine.bridge import LoadProgress
from .._engine_api import Engine, load_preset, read_config
from .._engine_api.config import Config
from .._model import Model
from .._signal import Signal
from .load import close_when_dropped
from .runtime import addresses, port
from .tasks import readable


def create_engine(**options: Any) -> Engine:
    """An engine for a preset, as in `create_engine(**smollm2_360m)`. Its model loads when it is first needed."""
    with readable:
        return Engine(read_config(options), _load)


async def _load(config: Config, on_progress: Callable[[LoadProgress], None], signal: Signal) -> Model:
    model = await load_preset(port, **addresses(), config=config, on_progress=on_progress, signal=signal)
    close_when_dropped(model)
    return model

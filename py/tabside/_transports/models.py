"""A model as a transport, and a transport as a model."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from .._checks import Spell, read_record
from .._engine.protocol import SAMPLING, Engine
from .._errors import TabsideError
from .._events import Event
from .._messages import Message
from .._model import Model
from .._options import Options, option_checks, read_options
from .._port.peer import Port
from .._results import GenerationResult
from .._signal import Signal
from .ag_ui import AgUiEvent, Run
from .foreign import TransportEngine
from .local import LocalTransport
from .transport import Transport

_OPTIONS = (*SAMPLING, "max_tokens_per_round", "reasoning", "stop_strings", "tool_phase", "media")

_latest_runs: WeakKeyDictionary[Model, Signal] = WeakKeyDictionary()


def model_transport(model: Model, given: Any, spell: Spell = str) -> Transport:
    checks = option_checks(spell)
    read_record(given, {name: checks[name] for name in _OPTIONS}, spell)

    @asynccontextmanager
    async def open_engine(_run: Run, started: Callable[[], None], signal: Signal) -> AsyncIterator[Engine]:
        model.check_usable()
        # A run that was stopped is about to let go, so its replacement waits for it.
        latest = _latest_runs.get(model)
        if model.busy and not (latest and latest.is_set()):
            raise TabsideError("MODEL_BUSY", "Another run is using this model.")
        _latest_runs[model] = signal
        try:
            async with model.exclusive(signal):
                started()
                yield model.engine
        finally:
            if _latest_runs.get(model) is signal:
                del _latest_runs[model]

    return Transport(model.engine.info.model, model.port, open_engine, options=read_options(given, spell))


async def load_transport(transport: Any, port: Port | None, signal: Signal) -> Model:
    """`transport` has a `name`, and a `send(input)` that is an async generator of AG-UI events."""
    if isinstance(transport, LocalTransport) and transport.load:
        return _ModelWithDefaults(await transport.load(signal), port, transport.options)

    async def run(given: Any, emit: Callable[[AgUiEvent], None], _signal: Signal) -> None:
        async with aclosing(transport.send(given)) as events:
            async for event in events:
                emit(event)

    return Model(TransportEngine(str(transport.name), run, port), port)


class _ModelWithDefaults(Model):
    """A transport's `media` and `tool_phase` hold for every call that brings none of its own."""

    def __init__(self, engine: Engine, port: Port | None, defaults: Options) -> None:
        super().__init__(engine, port)
        self._defaults = defaults

    def _filled(self, options: Options) -> Options:
        chooses = options.tools and options.tool_choice.mode == "auto"
        phase = options.tool_phase or (self._defaults.tool_phase if chooses else None)
        return replace(options, media=options.media or self._defaults.media, tool_phase=phase)

    async def generate(
        self, messages: list[Message], options: Options, emit: Callable[[Event], None], signal: Signal
    ) -> GenerationResult:
        return await super().generate(messages, self._filled(options), emit, signal)

    async def count_input_tokens(self, messages: list[Message], options: Options, signal: Signal) -> int | None:
        return await super().count_input_tokens(messages, self._filled(options), signal)

    async def prepare(self, messages: list[Message], options: Options, signal: Signal) -> None:
        await super().prepare(messages, self._filled(options), signal)

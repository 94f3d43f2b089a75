"""An engine: one model that loads when first needed, with a state that listeners can follow."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from .._checks import Spell, show
from .._engine.bridge import LoadProgress
from .._engine.protocol import Engine as CoreEngine
from .._engine.protocol import Request
from .._errors import TabsideError
from .._model import Model
from .._signal import Interrupted, Signal
from .config import Config
from .events import (
    EngineEvent,
    EngineProgress,
    EngineState,
    ErrorEvent,
    FetchProgress,
    InitProgress,
    ReadyProgress,
    UsageEvent,
    WarmupProgress,
)
from .templated import TemplatedEngine
from .turn import Turn

Loader = Callable[[Config, Callable[[LoadProgress], None], Signal], Awaitable[Model]]

_PASSING_FAILURES = frozenset({"DOWNLOAD_FAILED", "STORAGE_FULL", "ENGINE_CRASHED"})


class Engine:
    """Made by `create_engine`. Generations queue, in the order of the calls."""

    def __init__(self, config: Config, load: Loader, spell: Spell = str) -> None:
        self._config = config
        self._loader = load
        self._spell = spell
        self._state: EngineState = "idle"
        self._listeners: dict[str, list[Callable[[Any], object]]] = {"state": [], "load": []}
        self._disposed = Signal()
        self._model: Model | None = None
        self._loading: asyncio.Task[Model] | None = None
        self._waiters = 0
        if config.on_load_progress:
            self.on("load", config.on_load_progress)

    @property
    def model(self) -> Mapping[str, Any]:
        return self._config.model

    @property
    def capabilities(self) -> Mapping[str, Any]:
        return self._config.capabilities

    @property
    def state(self) -> EngineState:
        return self._state

    def on(self, event: Literal["state", "load"], listener: Callable[[Any], object]) -> Callable[[], None]:
        """Listen for changes of state or for load progress. Returns the function that stops listening."""
        if event not in self._listeners or not callable(listener):
            raise TabsideError("INVALID_OPTION", f"on takes 'state' or 'load' and a function, not {show(event)}.")

        def unsubscribe() -> None:
            self._listeners[event] = [other for other in self._listeners[event] if other is not listener]

        self._listeners[event] = [*self._listeners[event], listener]
        return unsubscribe

    async def ensure_ready(self) -> None:
        """Load the model. Callers share one load, and one that failed can be tried again."""
        await self._ready(Signal())

    async def generate(
        self, messages: Sequence[Mapping[str, Any]], *, signal: asyncio.Event | None = None, **options: Any
    ) -> AsyncGenerator[EngineEvent]:
        """Yield a reply's events, ending with one `usage` or one `error`.

        Setting `signal`, or closing the generator, stops the model.
        """
        events: asyncio.Queue[EngineEvent | None] = asyncio.Queue()
        stop = Signal()
        if signal and signal.is_set():
            stop.set()
        watcher = asyncio.ensure_future((signal or stop).wait())
        watcher.add_done_callback(lambda _: stop.set())
        work = asyncio.ensure_future(self.run(messages, options, events.put_nowait, stop))
        work.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            await work
        finally:
            stop.set()
            watcher.cancel()

    async def run(
        self,
        messages: Any,
        options: Any,
        emit: Callable[[EngineEvent], None],
        signal: Signal,
        resolve_media: Any = None,
    ) -> None:
        """`generate`, with a callback."""
        turn = model = None
        try:
            turn = Turn(messages, options, self._spell, resolve_media)
            model = await self._ready(signal)
            last: EngineEvent = await turn.run(model, self._config.thinking_tags, emit, signal)
            self._require_alive()
        except Interrupted:
            last = UsageEvent(0, 0, 0)
        except TabsideError as error:
            if error.code == "ENGINE_CRASHED" and model and model is self._model:
                self._model = None
                self._set_state("error")
                await model.unload()
            cannot_load = turn is not None and model is None and error.code not in _PASSING_FAILURES
            last = ErrorEvent(error.message, not (cannot_load or self._disposed.is_set()), error.code)
        emit(last)

    async def dispose(self) -> None:
        """Stop a load and any generation, and free the model's memory. The engine cannot be used again."""
        self._set_state("disposed")
        self._disposed.set()
        await self._cancel_load()
        if self._model:
            await self._model.unload()

    async def __aenter__(self) -> Engine:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.dispose()

    async def _ready(self, signal: Signal) -> Model:
        """A load goes on for as long as anyone waits for it."""
        self._require_alive()
        if signal.is_set():
            raise Interrupted
        if self._model:
            return self._model
        self._loading = self._loading or asyncio.ensure_future(self._load())
        loading = self._loading
        self._waiters += 1
        try:
            self._set_state("loading")
            await signal.race(asyncio.wait([loading]))
            self._require_alive()
            return loading.result()
        finally:
            self._waiters -= 1
            if not self._waiters and self._loading:
                self._set_state("idle")
                await self._cancel_load()

    async def _cancel_load(self) -> None:
        loading, self._loading = self._loading, None
        if loading:
            loading.cancel()
            await asyncio.wait([loading])

    async def _load(self) -> Model:
        model = None
        try:
            model = await self._loader(self._config, self._on_progress, self._disposed)
            self._notify("load", WarmupProgress(await _warm_up(model.engine, self._disposed)))
        except BaseException as error:
            if not isinstance(error, asyncio.CancelledError):
                self._loading = None
                self._set_state("error")
            if model:
                with suppress(TabsideError):
                    await model.unload()
            raise
        if template := self._config.chat_template:
            model.engine = TemplatedEngine(model.engine, template)
        self._model, self._loading = model, None
        self._set_state("ready")
        self._notify("load", ReadyProgress())
        return model

    def _on_progress(self, progress: LoadProgress) -> None:
        if progress.phase == "fetch":
            self._notify(
                "load", FetchProgress(progress.file or "", progress.loaded_bytes or 0, progress.total_bytes or 0)
            )
        elif progress.phase == "init":
            self._notify("load", InitProgress(self._config.backend))

    def _require_alive(self) -> None:
        if self._disposed.is_set():
            raise TabsideError("MODEL_UNLOADED", "This engine was disposed. Create another.")

    def _set_state(self, state: EngineState) -> None:
        if self._state not in (state, "disposed"):
            self._state = state
            self._notify("state", state)

    def _notify(self, event: str, value: EngineState | EngineProgress) -> None:
        for listener in self._listeners[event]:
            try:
                listener(value)
            except Exception as error:
                asyncio.get_running_loop().call_exception_handler(
                    {"message": f"A '{event}' listener failed", "exception": error}
                )


async def _warm_up(engine: CoreEngine, signal: Signal) -> int:
    """The first passes compile shaders and grow memory. Two tokens cover a prefill and a decoding step."""
    finish = await engine.stream(
        Request([{"role": "user", "content": "Count to three."}], max_tokens=2), lambda _: None, signal
    )
    return finish.output_tokens or 0

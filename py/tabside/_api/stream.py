"""One generation, as listeners and as an iterator see it."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, Self

from .._events import Event, PartialEvent, RoundStartEvent, TextEvent
from .._model import Model
from .._schema import apply_patches
from .._signal import Signal
from .display import GenerationResult
from .options import Call
from .tasks import Job, readable


class _Growing:
    """Fills in the values of partial events. Each reader has its own, so unread events hold patches alone."""

    value: Any = None

    def fill(self, event: Event) -> Event:
        if isinstance(event, PartialEvent):
            self.value = apply_patches(self.value, event.patches)
            return PartialEvent(event.round_index, event.patches, self.value)
        if isinstance(event, RoundStartEvent):
            self.value = None
        return event


def start(model: Model, call: Call, keep: Callable[[Event], None] | None = None) -> Job[GenerationResult]:
    growing = _Growing()

    def emit(event: Event) -> None:
        if keep:
            keep(event)
        if "partial" in call.listeners:
            event = growing.fill(event)
        if listener := call.listeners.get(event.type):
            listener(
                event.text if isinstance(event, TextEvent) else growing.value if event.type == "partial" else event
            )
        job.poll()

    async def generate(signal: Signal) -> GenerationResult:
        return GenerationResult(**vars(await model.generate(call.messages, call.options, emit, signal)))

    job = Job(generate, call.cancel_event)
    return job


class GenerationStream:
    """The events of a generation, read once. It starts when it is first read, or asked for its result.

    Leaving `async for` early, leaving `async with`, cancelling the reader and dropping the stream all stop it.
    """

    def __init__(self, model: Model, call: Call) -> None:
        self._model = model
        self._call = call
        self._job: Job[GenerationResult] | None = None
        self._events: deque[Event] = deque()
        self._arrived = asyncio.Event()
        self._growing = _Growing()
        self._cancelled = False

    async def result(self) -> GenerationResult:
        """Waits for the rest of the work. After a stop, the result has the work so far."""
        with readable:
            return await self._started().result()

    def cancel(self) -> None:
        """Stops cooperatively. Events that were already made can still be read."""
        self._cancelled = True
        if self._job is None or self._job.task.done():
            return
        loop = self._job.task.get_loop()
        if asyncio._get_running_loop() is loop:
            self._job.signal.set()
        else:
            with suppress(RuntimeError):  # the loop has closed, and the work with it
                loop.call_soon_threadsafe(self._job.signal.set)

    async def aclose(self) -> None:
        """Stops the generation, and waits until the model is free."""
        self.cancel()
        if self._job:
            await asyncio.wait([self._job.task])

    def __aiter__(self) -> AsyncIterator[Event]:
        return _Loop(self)

    async def __anext__(self) -> Event:
        job = self._started()
        while not self._events:
            if job.task.done():
                await self.result()
                raise StopAsyncIteration
            self._arrived.clear()
            await job.wait_for(self._arrived.wait())
        return self._growing.fill(self._events.popleft())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        self.cancel()

    def _ready(self) -> Event | None:
        """The next event, if taking it needs no wait."""
        return self._growing.fill(self._events.popleft()) if self._events else None

    def _started(self) -> Job[GenerationResult]:
        if self._job is None:
            # The job must not refer to the stream, or dropping the stream could not stop it.
            events, arrived = self._events, self._arrived

            def keep(event: Event) -> None:
                events.append(event)
                arrived.set()

            self._job = start(self._model, self._call, keep)
            self._job.task.add_done_callback(lambda _: arrived.set())
            if self._cancelled:
                self._job.signal.set()
        return self._job


class _Loop:
    """Only the `async for` statement refers to this, so it is freed at the moment when the loop is left."""

    def __init__(self, stream: GenerationStream) -> None:
        self._stream = stream

    def __aiter__(self) -> Self:
        return self

    def __anext__(self) -> Any:
        return self._stream.__anext__()

    def __del__(self) -> None:
        self._stream.cancel()

"""Runs the core for a caller: its ways of cancelling become one signal, and its errors lose our own frames."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any, Generic, Protocol, TypeVar

from .._checks import Check
from .._errors import GenerationError, TabsideError
from .._signal import Signal

T = TypeVar("T")

_POLL_SECONDS = 0.02


class CancelEvent(Protocol):
    """An `asyncio.Event`, a `threading.Event`, or anything else that can be asked."""

    def is_set(self) -> bool: ...


CANCEL_EVENT = Check(lambda value: callable(getattr(value, "is_set", None)), "an asyncio.Event or a threading.Event")

_running: set[asyncio.Future[Any]] = set()
"""The event loop keeps only weak references to tasks."""


def spawn(work: Awaitable[T]) -> asyncio.Future[T]:
    """A task that may be left alone: it is kept until it ends, and an error that nobody wants is not logged."""
    task = asyncio.ensure_future(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


class Job(Generic[T]):
    """Work in a task of its own, which is only ever stopped by its signal.

    So a caller that is cancelled leaves at once, while the work keeps its model until the engine has really stopped.
    """

    def __init__(self, work: Callable[[Signal], Awaitable[T]], cancel_event: CancelEvent | None) -> None:
        self.signal = Signal()
        self._cancel_event = cancel_event
        self.task = spawn(self._run(work))

    def poll(self) -> None:
        """An event that a listener has just set takes effect before the next token."""
        if self._cancel_event and self._cancel_event.is_set():
            self.signal.set()

    async def result(self) -> T:
        await self.wait_for(asyncio.wait([self.task]))
        return self.task.result()

    async def wait_for(self, waiting: Awaitable[object]) -> None:
        try:
            await waiting
        except BaseException:
            self.signal.set()
            raise

    async def _run(self, work: Callable[[Signal], Awaitable[T]]) -> T:
        if self._cancel_event is None:
            return await work(self.signal)
        self.poll()
        watcher = spawn(self._watch(self._cancel_event))
        try:
            return await work(self.signal)
        finally:
            watcher.cancel()

    async def _watch(self, event: CancelEvent) -> None:
        if isinstance(event, asyncio.Event):
            await event.wait()
        else:
            while not event.is_set():
                await asyncio.sleep(_POLL_SECONDS)
        self.signal.set()


class _Readable(AbstractContextManager[None]):
    """A `TabsideError` that leaves the block shows the user's frames alone. Any other error is a bug, and keeps all."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not isinstance(error, TabsideError):
            return
        if type(error) not in (TabsideError, GenerationError):
            plain = TabsideError(error.code, error.message, error.details)
            _trim(error)
            raise plain from error.__cause__
        _trim(error)


readable = _Readable()
TabsideError.__module__ = GenerationError.__module__ = "tabside"  # the names that a traceback prints


def _trim(error: BaseException) -> None:
    cause = error.__cause__
    if isinstance(error, TabsideError) and isinstance(cause, TabsideError) and str(cause) == str(error):
        error.__cause__ = cause = cause.__cause__
    error.__traceback__ = _users_frames(error.__traceback__)
    while cause and cause is not error:
        cause.__traceback__ = _users_frames(cause.__traceback__)
        cause = cause.__cause__


def _users_frames(trace: TracebackType | None) -> TracebackType | None:
    while trace and trace.tb_frame.f_globals.get("__name__", "").startswith(("tabside.", "asyncio.", "concurrent.")):
        trace = trace.tb_next
    return trace

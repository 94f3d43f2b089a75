"""Cooperative cancellation: work that is told to stop still returns what it has."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Interrupted(Exception):
    """The signal fired before the awaited work was done."""


class Signal(asyncio.Event):
    """An event whose listeners hear of it at once, before any task runs."""

    def __init__(self) -> None:
        super().__init__()
        self._listeners: list[Callable[[], object]] = []

    def set(self) -> None:
        if not self.is_set():
            super().set()
            for listener in self._listeners.copy():
                listener()

    @contextmanager
    def listen(self, listener: Callable[[], object]) -> Iterator[None]:
        """Within the block, call `listener` when the signal fires, or now if it has."""
        if self.is_set():
            listener()
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    @contextmanager
    def child(self) -> Iterator[Signal]:
        """A signal that fires with this one, and can also be fired alone."""
        child = Signal()
        with self.listen(child.set):
            yield child

    async def race(self, work: Awaitable[T]) -> T:
        """Await `work`. If the signal fires first, cancel it and raise `Interrupted` without waiting for it."""
        task = asyncio.ensure_future(work)
        woken = asyncio.Event()
        task.add_done_callback(lambda _: woken.set())
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be left to ask
        try:
            with self.listen(woken.set):
                await woken.wait()
        finally:
            if abandoned := not task.done():
                task.cancel()
        if abandoned:
            raise Interrupted
        return task.result()


async def acquire(start: Callable[[Signal], Awaitable[T]], release: Callable[[T], object], signal: Signal) -> T:
    """Await `start`. On cancellation tell it to stop, leave at once, and `release` whatever it yields after all."""
    if signal.is_set():
        raise Interrupted

    def release_late(done: asyncio.Future[T]) -> None:
        if not done.cancelled() and done.exception() is None:
            release(done.result())

    stop = Signal()
    task = asyncio.ensure_future(start(stop))
    try:
        acquired = await signal.race(asyncio.shield(task))
        if signal.is_set():  # whoever fired it may have cleaned up already
            raise Interrupted
        return acquired
    except BaseException:
        stop.set()
        task.add_done_callback(release_late)
        raise

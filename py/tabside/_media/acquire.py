"""Acquiring something from a party that may not stop when it is told to."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from .._signal import Interrupted, Signal

T = TypeVar("T")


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
        return await signal.race(asyncio.shield(task))
    except BaseException:
        stop.set()
        task.add_done_callback(release_late)
        raise

"""How blocking code waits for the async API: by stack switching in Pyodide, and by a thread on the desktop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, TypeVar

from .._errors import TabsideError
from .runtime import IN_PYODIDE

T = TypeVar("T")

_THREAD = "tabside.sync"


def block_on(start: Callable[[], Awaitable[T]]) -> T:
    """`start` is not called where blocking is impossible, so that nothing begins that could not be waited for."""
    if IN_PYODIDE:
        from .. import _browser

        _browser.require_blocking()
        return _browser.block_on(start())
    if _on_loop_thread():
        problem = "tabside.sync cannot block in a listener or an async tool, which run on the event loop."
        raise TabsideError("PLATFORM_UNSUPPORTED", problem)

    async def run() -> T:
        return await start()

    future = asyncio.run_coroutine_threadsafe(run(), _loop())
    try:
        return future.result()
    finally:
        future.cancel()


def call_plain(function: Callable[[], Any]) -> Any:
    """A plain executor may block. On the desktop that takes a thread, and the result is then an awaitable."""
    return asyncio.to_thread(function) if _on_loop_thread() else function()


def _on_loop_thread() -> bool:
    return threading.current_thread().name == _THREAD


_one_loop = threading.Lock()


def _loop() -> asyncio.AbstractEventLoop:
    with _one_loop:
        return _start_loop()


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop


class BlockingEvent:
    """What a plain executor gets as `cancel_event`: the reading half of a `threading.Event`."""

    def __init__(self, event: asyncio.Event) -> None:
        self._event = event

    def is_set(self) -> bool:
        return self._event.is_set()

    def wait(self, timeout: float | None = None) -> bool:
        try:
            return self.is_set() or block_on(lambda: asyncio.wait_for(self._event.wait(), timeout))
        except TimeoutError:
            return False

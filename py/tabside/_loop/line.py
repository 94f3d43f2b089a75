"""The line in which whole operations wait for a model.

An operation keeps its place while its tools run, so a tool that uses the same model would wait behind itself. Where
that can be seen it is refused. A page cannot always see it, and nothing then tells such a call from an honest one, so
an operation whose tools have run for `PATIENCE` seconds lets others go first.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from contextvars import ContextVar

from .._signal import Interrupted, Signal

PATIENCE = 30.0

_held: ContextVar[tuple[asyncio.Event, ...]] = ContextVar("held", default=())
"""The tickets of the running task, or of the task that started it."""


class Line:
    def __init__(self) -> None:
        self._open: set[asyncio.Event] = set()
        self._order: list[asyncio.Event] = []
        """The first has the engine. An open ticket that is not here has stepped aside."""
        self._patience_ends: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    @property
    def busy(self) -> bool:
        return bool(self._open)

    @property
    def holds_caller(self) -> bool:
        """Whether the running task was started by an operation that is still going on."""
        return not self._open.isdisjoint(_held.get())

    @asynccontextmanager
    async def place(self, signal: Signal) -> AsyncIterator[None]:
        """Wait for the engine, in order of arrival. If `signal` fires first, raise `Interrupted`."""
        ticket = asyncio.Event()
        self._open.add(ticket)
        token = _held.set((*_held.get(), ticket))
        try:
            await self._join(len(self._order), ticket, signal)
            if signal.is_set():
                raise Interrupted
            yield
        finally:
            self._open.remove(ticket)
            self._leave(ticket)
            _held.reset(token)

    async def wait_for_tools(self, tools: Awaitable[None], signal: Signal) -> None:
        """For whoever has the engine. Afterwards it has the engine again, unless `signal` has fired."""
        ticket = self._order[0]
        self._patience_ends = time.monotonic() + PATIENCE
        self._watch()
        await tools
        if ticket in self._order:
            self._patience_ends = None
            self._watch()
        else:
            await self._join(1, ticket, signal)

    async def _join(self, index: int, ticket: asyncio.Event, signal: Signal) -> None:
        ticket.clear()
        self._order.insert(index, ticket)
        if self._order[0] is not ticket:
            self._watch()
            with signal.listen(ticket.set):
                await ticket.wait()

    def _leave(self, ticket: asyncio.Event) -> None:
        if ticket not in self._order:
            return
        if self._order[0] is ticket:
            self._patience_ends = None
        self._order.remove(ticket)
        self._watch()
        if self._order:
            self._order[0].set()

    def _watch(self) -> None:
        """There is a timer only while someone waits behind a tool."""
        if self._timer:
            self._timer.cancel()
        if self._patience_ends is not None and len(self._order) > 1:
            delay = max(0.0, self._patience_ends - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(delay, self._leave, self._order[0])

"""Python's end of the protocol in `worker/protocol.ts`. Data crosses as JSON text, with bytes beside it."""

from __future__ import annotations

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from .._errors import TabsideError
from .._signal import Signal
from .casing import error_from_wire, error_to_wire

Emit = Callable[[Any], None]

_MAX_BATCH = 128
"""Few enough events to keep the page's tasks short."""

# Frozen snapshots hold read-only mappings, which `default` writes as objects.
_encode = json.JSONEncoder(separators=(",", ":"), default=dict, check_circular=False, allow_nan=False).encode


class Port(Protocol):
    """The way to the host, which owns engines and every other browser object."""

    async def call(
        self, method: str, value: Any = None, *, emit: Emit | None = None, signal: Signal | None = None
    ) -> Any:
        """Call the host. `signal` asks it to stop and still awaits its answer; task cancellation does not wait."""

    def notify(self, method: str, value: Any = None) -> None:
        """Call the host and ignore the answer."""


@dataclass(frozen=True)
class Context:
    """What the side that serves a call can see and do."""

    signal: Signal
    emit: Emit
    """An event is written a moment later, so it must not be changed."""


Serve = Callable[[str, Any, Context], Awaitable[Any]]


class Peer:
    def __init__(self, send: Callable[[str, bytes | None], None], serve: Serve) -> None:
        self._send = send
        self._serve = serve
        self._ids = itertools.count()
        self._waiting: dict[int, tuple[asyncio.Future[Any], Emit | None]] = {}
        self._serving: dict[int, tuple[asyncio.Task[None], Signal]] = {}
        self._events: list[Any] = []
        self._events_of = 0
        self._receiving = False

    async def call(
        self, method: str, value: Any = None, *, emit: Emit | None = None, signal: Signal | None = None
    ) -> Any:
        call_id = next(self._ids)
        answer = asyncio.get_running_loop().create_future()
        self._post("call", call_id, value, method=method)
        # Events arrive in no task. Tasks that they start must still inherit the caller's context.
        context = copy_context()
        self._waiting[call_id] = (answer, (lambda event: context.run(emit, event)) if emit else None)
        try:
            with signal.listen(lambda: self._post("cancel", call_id)) if signal else nullcontext():
                return await answer
        finally:
            if self._waiting.pop(call_id, None):
                self._post("cancel", call_id)

    def notify(self, method: str, value: Any = None) -> None:
        self._post("call", next(self._ids), value, method=method)

    def receive(self, text: str, data: bytes | None = None) -> None:
        message = json.loads(text)
        kind, call_id = message["type"], message["id"]
        value = message.get("value") if data is None else data
        if kind == "call":
            signal = Signal()
            if message.get("cancelled"):
                signal.set()
            self._serving[call_id] = (
                asyncio.ensure_future(self._answer(call_id, message["method"], value, signal)),
                signal,
            )
        elif kind == "cancel":
            if call_id in self._serving:
                self._serving[call_id][1].set()
        elif call_id in self._waiting:
            # What a token causes leaves at once, with no turn of the event loop.
            self._receiving = True
            try:
                self._deliver(kind, call_id, value)
            finally:
                self._receiving = False
            self._flush()

    def _deliver(self, kind: str, call_id: int, value: Any) -> None:
        answer, emit = self._waiting[call_id]
        if answer.done():
            return
        if kind == "event":
            try:
                if emit:
                    for event in value:
                        emit(event)
            except Exception as error:
                answer.set_exception(error)
            return
        del self._waiting[call_id]
        if kind == "return":
            answer.set_result(value)
        else:
            answer.set_exception(error_from_wire(value))

    async def _answer(self, call_id: int, method: str, value: Any, signal: Signal) -> None:
        context = Context(signal, partial(self._emit, call_id))
        try:
            self._post("return", call_id, await self._serve(method, value, context))
        except asyncio.CancelledError:
            self._post("throw", call_id, error_to_wire(TabsideError("ABORTED", f"{method} was cancelled.")))
            raise
        except Exception as error:
            self._post("throw", call_id, error_to_wire(error))
        finally:
            del self._serving[call_id]

    def _emit(self, call_id: int, event: Any) -> None:
        """Events that come with no pause between them share a message, which costs more than making them does."""
        if call_id != self._events_of or len(self._events) == _MAX_BATCH:
            self._flush()
        if not (self._events or self._receiving):
            asyncio.get_running_loop().call_soon(self._flush)
        self._events_of = call_id
        self._events.append(event)

    def _flush(self) -> None:
        if self._events:
            events, self._events = self._events, []
            self._post("event", self._events_of, events)

    def _post(self, kind: str, call_id: int, value: Any = None, **rest: str) -> None:
        self._flush()
        data = value if isinstance(value, bytes) else None
        self._send(_encode({"type": kind, "id": call_id, "value": value if data is None else None, **rest}), data)

"""The first request that a turn would make, found by starting the turn on an engine that only listens."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._engine.protocol import Chunk, EngineInfo, Finish, Request
from .._signal import Signal
from . import run_turn
from .request import TurnRequest

_UNTYPED = "\0"


class _Listener:
    def __init__(self, info: EngineInfo) -> None:
        self.info = info
        self.request: Request | None = None

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        self.request = request
        return Finish("cancelled")

    async def count(self, request: Request) -> None: ...
    async def prepare(self, request: Request, signal: Signal) -> None: ...
    async def release(self) -> None: ...
    async def close(self) -> None: ...


async def first_request(info: EngineInfo, request: TurnRequest) -> Request | None:
    """None if the turn needs no model, as for the forced call of a tool that takes no arguments."""
    listener = _Listener(info)
    await run_turn(listener, request, lambda _: None, Signal())
    return listener.request


async def known_start(info: EngineInfo, request: TurnRequest) -> Request | None:
    """As much of the first request as is known before the user's next message."""
    if request.messages[-1]["role"] in ("user", "tool"):
        return await first_request(info, request)
    ahead = replace(request, messages=[*request.messages, {"role": "user", "content": _UNTYPED}])
    first = await first_request(info, ahead)
    if first is None:
        return None
    known = []
    for message in first.messages:
        if _UNTYPED in message["content"]:
            break
        known.append(message)
    return replace(first, messages=[*known, {"role": "user", "content": ""}], prefix=None)

"""The one way that Python reaches a bridge, whichever engine is behind it and wherever it runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .._port.casing import from_js, snake, to_js
from .._port.peer import Port
from .._signal import Signal
from .protocol import Chunk, EngineInfo, Finish, RawCall, Reasoning, Request, Text


@dataclass(frozen=True)
class LoadProgress:
    """Bytes and fraction cover the whole model. What is unknown is None."""

    phase: Literal["fetch", "init", "ready"]
    file: str | None = None
    loaded_bytes: int | None = None
    total_bytes: int | None = None
    fraction: float | None = None


class BridgeEngine:
    def __init__(self, port: Port, engine_id: int, info: EngineInfo) -> None:
        self._port = port
        self._id = engine_id
        self.info = info

    @classmethod
    async def load(
        cls, port: Port, spec: dict[str, Any], on_progress: Callable[[LoadProgress], None], signal: Signal
    ) -> BridgeEngine:
        """`spec` is an `EngineSpec` of `worker/engine-table.ts`, spelt as there."""
        loaded = await port.call(
            "engine.load", spec, emit=lambda event: on_progress(LoadProgress(**from_js(event))), signal=signal
        )
        info = from_js(loaded["info"])
        info["capabilities"] = frozenset(map(snake, info["capabilities"]))
        info["sampling"] = frozenset(map(snake, info["sampling"]))
        info["control_tokens"] = tuple(info["control_tokens"])
        return cls(port, loaded["id"], EngineInfo(**info))

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        def on_chunk(chunk: dict[str, Any]) -> None:
            if chunk["type"] == "toolCall":
                emit(RawCall(chunk["name"], chunk["arguments"], chunk["id"]))
            else:
                emit((Text if chunk["type"] == "text" else Reasoning)(chunk["text"]))

        return Finish(**from_js(await self._call("stream", request, emit=on_chunk, signal=signal)))

    async def count(self, request: Request) -> int | None:
        count: int | None = await self._call("count", request)
        return count

    async def prepare(self, request: Request, signal: Signal) -> None:
        await self._call("prepare", request, signal=signal)

    async def release(self) -> None:
        """A bridge holds nothing for one turn alone."""

    async def close(self) -> None:
        await self._port.call("engine.close", {"id": self._id})

    async def _call(self, method: str, request: Request, **options: Any) -> Any:
        return await self._port.call(f"engine.{method}", {"id": self._id, "request": request_to_js(request)}, **options)


def request_to_js(request: Request) -> dict[str, Any]:
    return {key: value for key, value in to_js(request).items() if value is not None}

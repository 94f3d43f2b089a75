"""`experimental_webllm` and `experimental_webllm_tools`, over an engine that the application owns."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from .._checks import ANY, FUNCTION, Spell, instance, read_record
from .._engine.bridge import BridgeEngine
from .._engine.protocol import Chunk, Engine, EngineInfo, Finish, Request
from .._errors import TabsideError
from .._media import ImageLimits, read_media_policy
from .._media.policy import MIB
from .._options import Options
from .._port.peer import Port
from .._signal import Signal
from .ag_ui import Run
from .local import LocalTransport, refuse_tools
from .strict import check_strict

_ENGINE = {"engine": instance(int, "a WebLLM engine")}
_CODES = {
    "OUTPUT_TRUNCATED": "WEBLLM_OUTPUT_TRUNCATED",
    "CONTEXT_OVERFLOW": "WEBLLM_ENGINE_ERROR",
    "ENGINE_ERROR": "WEBLLM_ENGINE_ERROR",
}
_TOOL_CODES = {"TOOL_CALL_INVALID": "WEBLLM_TOOL_ARGUMENTS_INVALID", "INVALID_MESSAGE": "FEATURE_UNSUPPORTED"}


def experimental_webllm(port: Port, given: Any, spell: Spell = str) -> LocalTransport:
    """`engine` is the host's handle for the application's engine."""
    options = read_record(given, _ENGINE | {"media": ANY}, spell)
    media = read_media_policy(options["media"], spell, ImageLimits(max_images=8)) if "media" in options else None
    if media and media.audio:
        raise TabsideError("FEATURE_UNSUPPORTED", "experimental_webllm takes no audio.")
    admit = partial(refuse_tools, name="experimental_webllm")
    return replace(_transport("experimental_webllm", port, options), admit=admit, options=Options(media=media))


def experimental_webllm_tools(port: Port, given: Any, spell: Spell = str) -> LocalTransport:
    options = read_record(given, _ENGINE | {"tool_phase": FUNCTION}, spell)
    if "tool_phase" not in options:
        message = f"'{spell('tool_phase')}' is required. For tools that the model chooses, use model.transport()."
        raise TabsideError("INVALID_OPTION", message)

    def admit(run: Run) -> None:
        for tool in run.tools:
            check_strict(tool.name, tool.schema.original)

    return replace(
        _transport("experimental_webllm_tools", port, options),
        admit=admit,
        options=Options(tool_phase=options["tool_phase"]),
        codes=_CODES | _TOOL_CODES,
        max_argument_bytes=MIB,
    )


def _transport(name: str, port: Port, options: dict[str, Any]) -> LocalTransport:
    if "engine" not in options:
        raise TabsideError("INVALID_OPTION", f"{name} needs an 'engine'.")

    def reserve(signal: Signal, wait: bool) -> Awaitable[BridgeEngine]:
        spec = {"bridge": "hosted/webllm", "object": options["engine"], "settings": {"wait": wait}}
        return BridgeEngine.load(port, spec, lambda _: None, signal)

    @asynccontextmanager
    async def open_engine(_run: Run, _started: Callable[[], None], signal: Signal) -> AsyncIterator[Engine]:
        engine = await reserve(signal, wait=False)
        try:
            yield engine
        finally:
            await engine.close()

    async def load(signal: Signal) -> Engine:
        engine = await reserve(signal, wait=True)
        await engine.close()
        return _SharedEngine(engine.info, partial(reserve, wait=True))

    return LocalTransport(name, port, open_engine, codes=_CODES, load=load)


class _SharedEngine:
    """Reserves the application's engine for one turn at a time, so transports and other models can share it."""

    def __init__(self, info: EngineInfo, reserve: Callable[[Signal], Awaitable[BridgeEngine]]) -> None:
        self.info = info
        self._reserve = reserve
        self._reserved: BridgeEngine | None = None

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        self._reserved = self._reserved or await self._reserve(signal)
        return await self._reserved.stream(request, emit, signal)

    async def count(self, request: Request) -> None:
        """WebLLM has no call that counts."""

    async def prepare(self, request: Request, signal: Signal) -> None:
        """WebLLM reuses only whole conversations, so there is nothing to read ahead."""

    async def release(self) -> None:
        reserved, self._reserved = self._reserved, None
        if reserved:
            await reserved.close()

    async def close(self) -> None:
        await self.release()

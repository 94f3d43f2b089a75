"""Any transport as an engine: each request is one AG-UI run."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Awaitable, Callable
from typing import Any

from .._engine.protocol import ChatMessage, Chunk, EngineInfo, Finish, FinishReason, RawCall, Reasoning, Request, Text
from .._errors import TabsideError
from .._json import to_text
from .._messages import new_call_id
from .._port.peer import Port
from .._signal import Interrupted, Signal
from .ag_ui import AgUiEvent

RunTransport = Callable[[dict[str, Any], Callable[[AgUiEvent], None], Signal], Awaitable[None]]

# What is an error on a transport is a stop reason on a model.
_STOPS: dict[str, FinishReason] = {
    "OUTPUT_TRUNCATED": "length",
    "WEBLLM_OUTPUT_TRUNCATED": "length",
    "CONTEXT_OVERFLOW": "context_input",
}
_WHOLE_BLOB = 2**53 - 1


class TransportEngine:
    """A transport does not say what it serves, so it is asked for everything, and its refusals are passed on."""

    def __init__(self, name: str, run: RunTransport, port: Port | None) -> None:
        self.info = EngineInfo("transport", name, capabilities=frozenset({"tools", "schema", "image", "audio"}))
        self._run = run
        self._port = port
        self._thread_id = new_call_id()

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        given = {
            "threadId": self._thread_id,
            "runId": new_call_id(),
            "messages": [{"id": f"message-{at}", **await self._message(m)} for at, m in enumerate(request.messages)],
            "tools": request.tools or [],
            "context": [],
            "state": {},
            "forwardedProps": {} if request.schema is None else {"hashbrown": {"responseSchema": request.schema}},
        }
        reader = _EventReader(emit)
        try:
            await signal.race(self._run(given, reader.read, signal))
            return reader.finish()
        except Interrupted:
            return Finish("cancelled")
        except TabsideError as error:
            if error.code not in _STOPS:
                raise
            return Finish(_STOPS[error.code])

    async def count(self, request: Request) -> None:
        """AG-UI has no way to ask."""

    async def prepare(self, request: Request, signal: Signal) -> None:
        """AG-UI has no way to ask."""

    async def release(self) -> None:
        """Nothing is held between runs."""

    async def close(self) -> None:
        """The transport is the application's."""

    async def _message(self, message: ChatMessage) -> dict[str, Any]:
        role, content = message["role"], message["content"]
        if role == "tool":
            error = {"error": content} if message["is_error"] else {}
            return {"role": role, "toolCallId": message["call_id"], "content": content, **error}
        if "tool_calls" in message:
            calls = [
                {
                    "id": c["id"],
                    "type": "function",
                    "function": {"name": c["name"], "arguments": to_text(c["arguments"])},
                }
                for c in message["tool_calls"]
            ]
            return {"role": role, "content": content, "toolCalls": calls}
        return {
            "role": role,
            "content": content if isinstance(content, str) else [await self._part(p) for p in content],
        }

    async def _part(self, part: dict[str, Any]) -> dict[str, Any]:
        if part["type"] == "text" or self._port is None:
            return part
        data = await self._port.call("blob.read", {"handle": part["blob"], "start": 0, "end": _WHOLE_BLOB})
        source = {"type": "data", "value": b64encode(data).decode(), "mimeType": part["mime_type"]}
        return {"type": part["type"], "source": source}


class _EventReader:
    """Calls are held until the run has finished: one that fails, or that ran them itself, leaves none to run."""

    def __init__(self, emit: Callable[[Chunk], None]) -> None:
        self._emit = emit
        self._calls: dict[str, tuple[str, list[str]]] = {}
        self._call_id = ""
        self._end: AgUiEvent | None = None

    def read(self, event: AgUiEvent) -> None:
        kind, delta = event.get("type"), event.get("delta") or ""
        if kind in ("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK"):
            self._emit(Text(delta))
        elif kind in ("REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_CHUNK"):
            self._emit(Reasoning(delta))
        elif kind in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK"):
            self._call_id = event.get("toolCallId") or self._call_id
            self._calls.setdefault(self._call_id, (event.get("toolCallName") or "", []))[1].append(delta)
        elif kind == "TOOL_CALL_RESULT":
            self._calls.pop(event.get("toolCallId", ""), None)
        elif kind in ("RUN_FINISHED", "RUN_ERROR"):
            self._end = event

    def finish(self) -> Finish:
        end = self._end
        if end is None:
            raise TabsideError("ENGINE_ERROR", "The transport's events ended before its run had finished.")
        if end["type"] == "RUN_ERROR":
            code = end.get("code")
            raise TabsideError(code if isinstance(code, str) else "ENGINE_ERROR", str(end.get("message")))
        outcome = (end.get("outcome") or {}).get("type")
        if outcome == "interrupt":
            raise TabsideError("FEATURE_UNSUPPORTED", "The transport paused its run, which a model cannot resume.")
        if outcome == "cancelled":
            return Finish("cancelled")
        for call_id, (name, pieces) in self._calls.items():
            self._emit(RawCall(name, "".join(pieces), call_id))

        def total(name: str) -> int | None:
            counts = [usage.get(name) for usage in end.get("usage") or []]
            return sum(counts) if counts and None not in counts else None

        return Finish("stop", total("inputTokens"), total("cachedInputTokens"), total("outputTokens"))

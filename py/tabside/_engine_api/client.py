"""An engine as a `ModelClient`: the contract that an agent loop calls, with tool history in its messages."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from .._checks import ANY, BOOLEAN, TEXT, Spell, one_of, read_record
from .._engine.protocol import ChatMessage
from .._errors import TabsideError
from .._turn import prompts
from .config import read_complete
from .events import (
    ClientErrorEvent,
    ClientEvent,
    ClientUsage,
    ClientUsageEvent,
    EngineEvent,
    ErrorEvent,
    TokenEvent,
    UsageEvent,
)
from .turn import LIST

if TYPE_CHECKING:
    from .engine import Engine

_SAMPLING = ("temperature", "top_p", "top_k")
_REQUEST = dict.fromkeys(_SAMPLING, ANY) | {
    "messages": LIST,
    "tools": LIST,
    "tool_use_enabled": BOOLEAN,
    "reasoning_effort": one_of("off", "low", "medium", "high"),
}
_MESSAGE = {
    "role": one_of("system", "user", "assistant", "tool"),
    "text": TEXT,
    "tool_calls": LIST,
    "tool_call_id": TEXT,
    "name": TEXT,
    "result_json": TEXT,
}
_CALL = {"id": TEXT, "name": TEXT, "args": ANY, "signature": ANY}


class ModelClient:
    def __init__(self, engine: Engine, id: str) -> None:
        self._engine = engine
        self.id = id
        self.supports_tools: bool = engine.capabilities["supports_tools"]

    async def chat(
        self, request: Mapping[str, Any], signal: asyncio.Event | None = None
    ) -> AsyncGenerator[ClientEvent]:
        """Yield one turn's events, ending with one `usage` or one `error`."""
        try:
            messages, options = lower_request(request)
        except TabsideError as error:
            yield ClientErrorEvent(error.message, error.code, retryable=False)
            return
        async with aclosing(self._engine.generate(messages, signal=signal, **options)) as events:
            async for event in events:
                yield _client_event(event)


def create_engine_model_client(engine: Engine, id: str | None = None) -> ModelClient:
    return ModelClient(engine, f"local:{engine.model['model_id']}" if id is None else id)


def lower_request(given: Any, spell: Spell = str) -> tuple[list[dict[str, str]], dict[str, Any]]:
    """The arguments of `Engine.generate`. An engine has no tool role, so tool history becomes plain text."""
    request = read_complete(given, _REQUEST, ("messages",), spell)
    options = {name: request[name] for name in _SAMPLING if name in request}
    if request.get("tool_use_enabled") and request.get("tools"):
        options["tools"] = request["tools"]
    if "reasoning_effort" in request:
        options["enable_thinking"] = request["reasoning_effort"] != "off"

    chat: list[ChatMessage] = []
    names: dict[str | None, str] = {}
    for index, raw in enumerate(request["messages"]):
        where = f"messages[{index}]"
        message = read_complete(raw, _MESSAGE, ("role",), spell, where)
        entry = {"role": message["role"], "content": message.get("result_json", message.get("text", ""))}
        if message["role"] == "tool":
            entry |= {
                "name": message.get("name") or names.get(message.get("tool_call_id"), "The tool"),
                "is_error": False,
            }
        elif calls := [read_record(call, _CALL, spell, where) for call in message.get("tool_calls", ())]:
            names |= {call.get("id"): call.get("name", "") for call in calls}
            entry["tool_calls"] = [{"name": call.get("name", ""), "arguments": call.get("args", {})} for call in calls]
        chat.append(entry)
    messages = [{"role": message["role"], "text": message["content"]} for message in prompts.replay(chat)]
    return messages, {spell(name): value for name, value in options.items()}


def _client_event(event: EngineEvent) -> ClientEvent:
    if isinstance(event, UsageEvent):
        return ClientUsageEvent(ClientUsage(event.prompt_tokens, event.output_tokens))
    if isinstance(event, ErrorEvent):
        return ClientErrorEvent(event.message, event.code, event.recoverable)
    return TokenEvent(event.text, "text") if isinstance(event, TokenEvent) and event.kind == "token" else event

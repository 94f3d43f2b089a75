"""AG-UI as a transport meets it: a `RunAgentInput` comes in, and events go out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .. import _limits
from .._checks import show
from .._engine.protocol import EngineInfo, RawCall
from .._errors import TabsideError
from .._messages import Message, read_messages
from .._results import Usage
from .._schema import compile_schema
from .._tools import NO_ARGUMENTS, Output, Rejected, Tool, check_tools, parse_arguments

AgUiEvent = dict[str, Any]


@dataclass(frozen=True)
class Run:
    given: Mapping[str, Any]
    thread_id: str
    run_id: str
    messages: list[Message]
    tools: tuple[Tool, ...]
    output: Output | None


def read_run(given: Any) -> Run:
    thread_id, run_id = _text(given, "threadId", "input"), _text(given, "runId", "input")
    messages = _messages(_items(given, "messages", "input"))
    if context := _items(given, "context", "input"):
        facts = (f"{_text(item, 'description', 'context')}: {_text(item, 'value', 'context')}" for item in context)
        messages.append({"role": "system", "content": "\n".join(facts)})
    if next((m["role"] for m in reversed(messages) if m["role"] != "system"), None) not in ("user", "tool"):
        raise TabsideError("INVALID_MESSAGE", "The messages must end with the user's message or a tool's result.")
    declared = _items(given, "tools", "input")
    _limits.check_limit(len(declared), _limits.TOOLS, "tools")

    forwarded = given.get("forwardedProps")
    hashbrown = (forwarded.get("hashbrown") if isinstance(forwarded, Mapping) else None) or given.get("hashbrown") or {}
    if not isinstance(hashbrown, Mapping):
        raise TabsideError("INVALID_OPTION", f"forwardedProps.hashbrown must be an object, not {show(hashbrown)}.")
    schema, is_ui = hashbrown.get("responseSchema"), bool(hashbrown.get("ui"))
    if is_ui and schema is None:
        raise TabsideError("FEATURE_UNSUPPORTED", "A request for UI needs its responseSchema.")
    output = None if schema is None else Output(compile_schema(schema, "responseSchema"), is_ui=is_ui)
    return Run(given, thread_id, run_id, messages, check_tools([_tool(tool) for tool in declared]), output)


def _text(record: Any, key: str, where: str) -> str:
    value = record.get(key) if isinstance(record, Mapping) else None
    if not isinstance(value, str):
        raise TabsideError("INVALID_MESSAGE", f"{where} needs a string for '{key}', not {show(value)}.")
    return value


def _items(record: Mapping[str, Any], key: str, where: str) -> list[Any]:
    value = record.get(key) or []
    if not isinstance(value, (list, tuple)):
        raise TabsideError("INVALID_MESSAGE", f"{where} needs a list for '{key}', not {show(value)}.")
    return list(value)


def _tool(given: Any) -> Tool:
    name = _text(given, "name", "A tool")
    parameters = given.get("parameters")
    schema = compile_schema(NO_ARGUMENTS if parameters is None else parameters, f"tool '{name}'")
    return Tool(name, str(given.get("description") or ""), schema)


def _messages(given: list[Any]) -> list[Message]:
    _limits.check_limit(len(given), _limits.MESSAGES, "messages")
    messages = (_message(message, f"messages[{index}]") for index, message in enumerate(given))
    return read_messages([message for message in messages if message])


def _message(given: Any, where: str) -> Message | None:
    """Reasoning and activity are for people to read, and no model sees them again."""
    role, content = _text(given, "role", where), given.get("content")
    if role in ("reasoning", "activity"):
        return None
    if role == "tool":
        text = _result_text(content, where)
        failed = given.get("error") is not None
        outcome = {"error": {"message": given["error"] or text}} if failed else {"output": text}
        status = "failed" if failed else "completed"
        return {"role": role, "call_id": _text(given, "toolCallId", where), "status": status, **outcome}
    if role == "assistant":
        calls = [_call(call, where) for call in _items(given, "toolCalls", where)]
        return {"role": role, "content": [{"type": "text", "text": "" if content is None else content}, *calls]}
    return {"role": "system" if role == "developer" else role, "id": given.get("id"), "content": content}


def _result_text(content: Any, where: str) -> str:
    if not isinstance(content, list):
        return _text({"content": content}, "content", where)
    if any(_text(part, "type", where) != "text" for part in content):
        raise TabsideError("FEATURE_UNSUPPORTED", f"{where} has media in a tool's result, which is not supported.")
    return "".join(_text(part, "text", where) for part in content)


def _call(given: Any, where: str) -> dict[str, Any]:
    call_id, function = _text(given, "id", where), given.get("function")
    try:
        arguments = parse_arguments(_text(function, "arguments", where))
    except Rejected as problem:
        raise TabsideError("INVALID_MESSAGE", f"{where} has a tool call with broken arguments. {problem}") from None
    return {"type": "tool_call", "id": call_id, "name": _text(function, "name", where), "arguments": arguments}


class EventWriter:
    """Writes one run's events in the order that AG-UI requires. No field is ever null."""

    def __init__(self, run: Run, emit: Callable[[AgUiEvent], None]) -> None:
        self._ids = {"threadId": run.thread_id, "runId": run.run_id}
        self._message_id = f"{run.run_id}:message"
        self._emit = emit
        self._started = self._has_text = False
        self._thoughts = 0
        self._thought_id: str | None = None

    def start(self) -> None:
        if not self._started:
            self._started = True
            self._emit({"type": "RUN_STARTED", **self._ids})

    def text(self, delta: str) -> None:
        self._end_thought()
        if not self._has_text:
            self._has_text = True
            self._write("TEXT_MESSAGE_START", messageId=self._message_id, role="assistant")
        if delta:
            self._write("TEXT_MESSAGE_CONTENT", messageId=self._message_id, delta=delta)

    def reasoning(self, delta: str) -> None:
        if self._thought_id is None:
            self._thoughts += 1
            self._thought_id = f"{self._ids['runId']}:reasoning:{self._thoughts}"
            self._write("REASONING_START", messageId=self._thought_id)
            self._write("REASONING_MESSAGE_START", messageId=self._thought_id, role="reasoning")
        self._write("REASONING_MESSAGE_CONTENT", messageId=self._thought_id, delta=delta)

    def finish(self, calls: list[RawCall], info: EngineInfo, usage: Usage) -> None:
        self._end_thought()
        if self._has_text or not calls:
            self.text("")
            self._write("TEXT_MESSAGE_END", messageId=self._message_id)
        for call in calls:
            self._write("TOOL_CALL_START", toolCallId=call.id, toolCallName=call.name, parentMessageId=self._message_id)
            self._write("TOOL_CALL_ARGS", toolCallId=call.id, delta=call.arguments)
            self._write("TOOL_CALL_END", toolCallId=call.id)
        counts = {
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "cachedInputTokens": usage.cached_input_tokens,
        }
        known = {name: count for name, count in counts.items() if count is not None}
        self._write("RUN_FINISHED", **self._ids, usage=[{"provider": info.engine, "model": info.model, **known}])

    def _end_thought(self) -> None:
        if self._thought_id is not None:
            self._write("REASONING_MESSAGE_END", messageId=self._thought_id)
            self._write("REASONING_END", messageId=self._thought_id)
            self._thought_id = None

    def _write(self, kind: str, **fields: Any) -> None:
        self.start()
        self._emit({"type": kind, **fields})

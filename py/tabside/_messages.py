"""Conversation history: plain dicts that users can store as JSON and hand back.

    {"role": "system", "content": str}
    {"role": "user", "content": str | [text and media parts]}
    {"role": "assistant", "content": str | [text, reasoning and tool_call parts]}
    {"role": "tool", "call_id": str, "status": ..., "output"?: JSON, "error"?: {"message": str}}

Any message may also carry `id`, `created_at` and `metadata`, which no model sees.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from . import _limits
from ._checks import Spell, show
from ._errors import TabsideError
from ._json import copy_json, to_text

Message = dict[str, Any]

_COMMON = {"role", "id", "created_at", "metadata"}
_KEYS = {role: _COMMON | {"content"} for role in ("system", "user", "assistant")}
_KEYS["tool"] = _COMMON | {"call_id", "status", "output", "error"}
_MEDIA = ("image", "audio", "video", "document")
_PARTS = {"system": (), "user": ("text", *_MEDIA), "assistant": ("text", "reasoning", "tool_call")}
_FAILURES = ("failed", "invalid_arguments", "unknown_tool")
_INTERRUPTIONS = {
    "not_executed": "The tool was not run.",
    "outcome_unknown": "The tool was interrupted, and its outcome is unknown.",
}


def new_message(role: str, **fields: Any) -> Message:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"role": role, **fields, "created_at": now}


def new_call_id() -> str:
    """Nine base-36 characters: the only form that Mistral's templates accept."""
    return "".join("0123456789abcdefghijklmnopqrstuvwxyz"[byte % 36] for byte in os.urandom(9))


def parts_of(message: Message, kind: str) -> list[dict[str, Any]]:
    content = message.get("content", [])
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [part for part in parts if part["type"] == kind]


def text_of(message: Message) -> str:
    return "".join(part["text"] for part in parts_of(message, "text"))


def result_text(message: Message) -> str:
    """What a model reads of a tool message."""
    if message["status"] == "completed":
        output = message["output"]
        return output if isinstance(output, str) else to_text(output)
    return _INTERRUPTIONS.get(message["status"]) or str(message["error"]["message"])


def read_messages(given: Any, spell: Spell = str) -> list[Message]:
    """A checked copy of a user's history, in which every tool call is followed by its one result."""
    if not isinstance(given, (list, tuple)) or not given:
        example = "[{'role': 'user', 'content': 'Hello'}]"
        raise TabsideError("INVALID_MESSAGE", f"messages must be a list such as {example}, not {show(given)}.")
    _limits.check_limit(len(given), _limits.MESSAGES, "messages")
    history: list[Message] = []
    results: dict[str, int | None] = {}  # the latest assistant message's calls, and where each one's result stands
    characters = 0
    for index, raw in enumerate(given):
        message = _Reader(f"messages[{index}]", spell).message(raw)
        characters += len(result_text(message) if message["role"] == "tool" else text_of(message))
        _limits.check_limit(characters, _limits.HISTORY_CHARACTERS, "characters in the messages")
        if message["role"] == "tool":
            _place_result(history, results, message, index)
        else:
            _require_results(results)
            calls = parts_of(message, "tool_call")
            results = dict.fromkeys(call["id"] for call in calls)
            if len(results) < len(calls):
                raise TabsideError("INVALID_MESSAGE", f"messages[{index}] has two tool calls with one id.")
            history.append(message)
    _require_results(results)
    return history


def _place_result(history: list[Message], results: dict[str, int | None], message: Message, index: int) -> None:
    call_id = message["call_id"]
    if call_id not in results:
        raise TabsideError(
            "INVALID_MESSAGE", f"messages[{index}] answers '{call_id}', but no call before it has that id."
        )
    earlier = results[call_id]
    if earlier is None:
        results[call_id] = len(history)
        history.append(message)
    elif history[earlier]["status"] == "not_executed":  # the application ran it after all
        history[earlier] = message
    else:
        raise TabsideError("INVALID_MESSAGE", f"messages[{index}] is a second result for the call '{call_id}'.")


def _require_results(results: dict[str, int | None]) -> None:
    for call_id, place in results.items():
        if place is None:
            raise TabsideError("INVALID_MESSAGE", f"The tool call '{call_id}' has no result. Append one after it.")


class _Reader:
    def __init__(self, where: str, spell: Spell) -> None:
        self.where = where
        self.spell = spell

    def refuse(self, problem: str) -> TabsideError:
        return TabsideError("INVALID_MESSAGE", f"{self.where} {problem}.")

    def string(self, record: Any, key: str) -> str:
        value = record.get(key) if isinstance(record, Mapping) else None
        if not isinstance(value, str):
            raise self.refuse(f"needs a string for '{self.spell(key)}', not {show(value)}")
        return value

    def choice(self, record: Any, key: str, choices: tuple[str, ...]) -> str:
        value = self.string(record, key)
        if value not in choices:
            raise self.refuse(f"has the {key} {show(value)}; use one of {', '.join(map(self.spell, choices))}")
        return value

    def message(self, raw: Any) -> Message:
        role = self.choice(raw, "role", tuple(_KEYS))
        for key in raw:
            if key not in _KEYS[role]:
                raise self.refuse(f"has the key '{self.spell(str(key))}', which a {role} message does not take")
        if role == "tool":
            return self.result(raw)
        content = raw.get("content")
        if isinstance(content, (list, tuple)) and _PARTS[role]:
            return {**raw, "content": [self.part(part, role) for part in content]}
        return {**raw, "content": self.string(raw, "content")}

    def part(self, raw: Any, role: str) -> dict[str, Any]:
        kind = self.choice(raw, "type", _PARTS[role])
        if kind in _MEDIA:
            return dict(raw)
        if kind != "tool_call":
            return {"type": kind, "text": self.string(raw, "text")}
        arguments = copy_json(raw.get("arguments", {}), f"{self.where} arguments")
        return {"type": kind, "id": self.string(raw, "id"), "name": self.string(raw, "name"), "arguments": arguments}

    def result(self, raw: Any) -> Message:
        self.string(raw, "call_id")
        status = self.choice(raw, "status", ("completed", *_FAILURES, *_INTERRUPTIONS))
        if status == "completed":
            return {**raw, "output": copy_json(raw.get("output"), f"{self.where} output")}
        if status in _FAILURES:
            return {**raw, "error": {"message": self.string(raw.get("error"), "message")}}
        return dict(raw)

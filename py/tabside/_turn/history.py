"""Lowering: from users' history to the chat messages that a bridge takes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .._engine.protocol import ChatMessage
from .._messages import Message, parts_of, result_text, text_of


def lower(messages: list[Message]) -> list[ChatMessage]:
    """One system message first, no earlier reasoning, and typed tool calls and results."""
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    chat: list[ChatMessage] = [{"role": "system", "content": system}] if system else []
    names: dict[str, str] = {}
    for message in messages:
        role = message["role"]
        if role == "tool":
            call_id, failed = message["call_id"], message["status"] != "completed"
            result = {"content": result_text(message), "call_id": call_id, "name": names[call_id], "is_error": failed}
            chat.append({"role": role, **result})
        elif calls := parts_of(message, "tool_call"):
            names = {call["id"]: call["name"] for call in calls}
            typed = [{key: call[key] for key in ("id", "name", "arguments")} for call in calls]
            chat.append({"role": role, "content": text_of(message), "tool_calls": typed})
        elif role == "user" and (parts_of(message, "image") or parts_of(message, "audio")):
            chat.append({"role": role, "content": message["content"]})
        elif role != "system":
            chat.append({"role": role, "content": text_of(message)})
    return chat


@lru_cache(maxsize=8)
def defuser(tokens: tuple[str, ...]) -> Callable[[Any], Any]:
    """A function that keeps text as text, at any depth of a prompt's data.

    It breaks each control token with a zero-width space, and replaces what no encoding can carry.
    """
    rests: dict[str, list[str]] = {}
    for token in tokens:
        if len(token) > 1:
            rests.setdefault(token[0], []).append(re.escape(token[1:]))
    # Only the first character is consumed, so tokens that overlap are all broken.
    starts = [f"{re.escape(first)}(?={'|'.join(rest)})" for first, rest in rests.items()]
    control = re.compile("|".join(starts) or "(?!)")
    surrogate = re.compile("[\ud800-\udfff]")

    def defuse(value: Any) -> Any:
        if isinstance(value, str):
            return control.sub("\\g<0>\u200b", value if value.isascii() else surrogate.sub("\ufffd", value))
        if isinstance(value, dict):
            return {defuse(key): defuse(item) for key, item in value.items()}
        return [defuse(item) for item in value] if isinstance(value, list) else value

    return defuse

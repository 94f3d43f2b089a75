"""Chrome's own forms of options, messages and errors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._engine.protocol import ChatMessage
from .._errors import TabsideError

LANGUAGES = ("en", "es", "ja", "de", "fr")


def media_kinds(messages: Iterable[ChatMessage]) -> list[str]:
    contents = (message["content"] for message in messages if not isinstance(message["content"], str))
    return sorted({part["type"] for content in contents for part in content} - {"text"}, reverse=True)


def session_options(
    output_language: str, input_languages: Iterable[str], media: Iterable[str], tools: list[dict[str, Any]] | None
) -> dict[str, Any]:
    """The options for both `availability()` and `create()`. Unset ones are left out, as Chrome refuses null."""
    inputs = [{"type": "text", "languages": list(input_languages)}, *({"type": kind} for kind in media)]
    outputs = [{"type": "text", "languages": [output_language]}]
    if tools is None:
        return {"expectedInputs": inputs, "expectedOutputs": outputs}
    return {
        "expectedInputs": [*inputs, {"type": "tool-call"}, {"type": "tool-response"}],
        "expectedOutputs": [*outputs, {"type": "tool-call"}],
        # Chrome refuses an empty description.
        "tools": [
            {
                "name": tool["name"],
                "description": tool["description"] or tool["name"],
                "inputSchema": tool["parameters"],
            }
            for tool in tools
        ],
    }


def to_native(message: ChatMessage, bitmaps: Mapping[int, int]) -> dict[str, Any]:
    """`bitmaps` gives the handle of each image's decoded form."""
    role, content = message["role"], message["content"]
    if role == "tool":
        # As text, since Chrome refuses a null inside an object result.
        outcome = {"errorMessage": content} if message["is_error"] else {"result": [{"type": "text", "value": content}]}
        response = {"callID": message["call_id"], "name": message["name"], **outcome}
        return {"role": "user", "content": [{"type": "tool-response", "value": response}]}
    if "tool_calls" in message:
        calls = [
            {"callID": call["id"], "name": call["name"], "arguments": _without_nulls(_as_object(call["arguments"]))}
            for call in message["tool_calls"]
        ]
        text = [{"type": "text", "value": content}] if content else []
        return {"role": role, "content": [*text, *({"type": "tool-call", "value": call} for call in calls)]}
    if isinstance(content, str):
        return {"role": role, "content": content}
    values = (part["text"] if part["type"] == "text" else bitmaps.get(part["blob"], part["blob"]) for part in content)
    return {"role": role, "content": [{"type": p["type"], "value": v} for p, v in zip(content, values, strict=True)]}


def _as_object(arguments: Any) -> dict[str, Any]:
    """History also keeps the calls that were refused, whose arguments may be anything."""
    return arguments if isinstance(arguments, dict) else {"_raw": arguments}


def _without_nulls(value: Any) -> Any:
    """Chrome emits nulls in arguments but refuses to replay them, so the prompt has the word in their place."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return "null" if value is None else value


def explain(error: TabsideError, *, constrained: bool = False, media: bool = False) -> TabsideError:
    """Chrome reuses its error names, so what one means depends on what was asked."""
    name = error.details.get("name")
    if name == "NotAllowedError":
        code, advice = "MODEL_DOWNLOAD_REQUIRED", " Chrome downloads its model only after a click on the page."
    elif name == "NetworkError":
        code, advice = "DOWNLOAD_FAILED", ""
    elif name in ("NotSupportedError", "RangeError"):
        code, advice = "FEATURE_UNSUPPORTED", " Chrome may not support this schema." if constrained else ""
    elif name == "SyntaxError" and constrained:
        code, advice = "INVALID_OUTPUT", ""
    elif name in ("DataError", "EncodingError") and media:
        code, advice = "INVALID_MEDIA", ""
    else:
        return error
    explained = TabsideError(code, error.message + advice, error.details)
    explained.__cause__ = error.__cause__
    return explained

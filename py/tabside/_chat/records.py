"""What a chat remembers, which is also its saved format (docs/chat.md), and what a model is shown of it.

Records are JSON, spelt alike in both languages. They are whole at every moment: whatever a model's history needs
after an interruption (a result for each call, the cancellation marker) is derived here and never stored. So a chat
that is saved mid-reply, or whose worker dies, goes on exactly like one that was stopped.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .. import _limits
from .._checks import Spell, show
from .._errors import TabsideError
from .._json import from_text
from .._messages import Message, read_messages

Record = dict[str, Any]

VERSION = 1
MARKER = "[tabside runtime: The request above was cancelled. Do not continue it unless the user asks again.]"

UNFINISHED_CALLS = {"pending": "skipped", "asking": "skipped", "running": "interrupted"}
"""What becomes of a call in each of these states when its reply ends."""

_RESULTS = {
    "completed": "completed",
    "failed": "failed",
    "denied": "failed",
    "invalid": "invalid_arguments",
    "skipped": "not_executed",
    "interrupted": "outcome_unknown",
}
_COMMON = {"id": str, "role": str, "createdAt": str, "status": str}
_FIELDS: dict[str, dict[str, Any]] = {
    "user": _COMMON | {"content": (str, list)},
    "assistant": _COMMON | {"text": str, "reasoning": str, "toolCalls": list},
}
_STATES = {"user": ("sent", "refused"), "assistant": ("streaming", "complete", "truncated", "stopped", "failed")}


def save(records: Sequence[Record]) -> dict[str, Any]:
    return {"version": VERSION, "messages": [{key: one[key] for key in _FIELDS[one["role"]]} for one in records]}


def read_saved(given: Any) -> list[Record]:
    """Checked records, with nothing left in progress, from a saved chat or its JSON text."""
    if isinstance(given, str):
        try:
            given = from_text(given)
        except ValueError as error:
            raise _refuse(f"it is not JSON ({error})") from None
    if not (isinstance(given, Mapping) and "version" in given and isinstance(given.get("messages"), list)):
        raise _refuse(f"it must be an object with a version and messages, not {show(given)}")
    if given["version"] != VERSION:
        raise _refuse(f"its version is {show(given['version'])}, and this release reads version {VERSION}")
    _limits.check_limit(len(given["messages"]), _limits.MESSAGES, "messages")
    return [_record(raw, f"messages[{index}]") for index, raw in enumerate(given["messages"])]


def model_history(records: Sequence[Record], system: str, *, structured: bool, spell: Spell = str) -> list[Message]:
    """A request that was left unanswered is followed by the marker, once another request comes."""
    history: list[Message] = [{"role": "system", "content": system}] if system else []
    unanswered, fragment = False, ""
    for record in records:
        if record["role"] == "user":
            if record["status"] == "refused":
                continue
            if unanswered:  # one message with the fragment, as some templates need roles to alternate
                history.append({"role": "assistant", "content": f"{fragment}\n\n{MARKER}" if fragment else MARKER})
            history.append({"role": "user", "id": record["id"], "content": record["content"]})
            unanswered, fragment = True, ""
        elif record["toolCalls"]:
            history += _tool_round(record)
        elif record["status"] == "complete" or (record["status"] == "truncated" and not structured):
            history.append({"role": "assistant", "content": record["text"]})
            unanswered = False
        elif not structured:  # half of a value would only teach the model to write halves
            fragment = record["text"]
    return read_messages(history, spell) if history else []


def _tool_round(record: Record) -> list[Message]:
    parts = [{"type": "text", "text": record["text"]}] if record["text"] else []
    results = []
    for call in record["toolCalls"]:
        parts.append({"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": call["arguments"]})
        result = {"role": "tool", "call_id": call["id"], "status": _RESULTS[call["status"]]}
        if call["status"] == "completed":
            result["output"] = call.get("output")
        elif "error" in call:
            result["error"] = {"message": call["error"]}
        results.append(result)
    return [{"role": "assistant", "content": parts}, *results]


def _record(raw: Any, where: str) -> Record:
    role = _fields(raw, {"role": str}, where)["role"]
    if role not in _FIELDS:
        raise _refuse(f"{where} has the role {show(role)}")
    record = _fields(raw, _FIELDS[role], where)
    if record["status"] not in _STATES[role]:
        raise _refuse(f"{where} has the status {show(record['status'])}")
    if role == "assistant":
        record["toolCalls"] = [_call(call, f"a tool call of {where}") for call in record["toolCalls"]]
        if record["status"] == "streaming":
            record["status"] = "stopped"
    return record


def _call(raw: Any, where: str) -> Record:
    call = _fields(raw, {"id": str, "name": str, "arguments": object, "status": str}, where)
    status = call["status"] = UNFINISHED_CALLS.get(call["status"], call["status"])
    if status not in _RESULTS:
        raise _refuse(f"{where} has the status {show(status)}")
    if status == "completed":
        return call | _fields(raw, {"output": object}, where)
    return call | _fields(raw, {"error": str}, where) if status in ("failed", "denied", "invalid") else call


def _fields(raw: Any, kinds: Mapping[str, Any], where: str) -> Record:
    for key, kind in kinds.items():
        if not (isinstance(raw, Mapping) and key in raw and isinstance(raw[key], kind)):
            raise _refuse(f"{where} has no usable '{key}'")
    return {key: raw[key] for key in kinds}


def _refuse(problem: str) -> TabsideError:
    return TabsideError("INVALID_SAVED_CHAT", f"This chat cannot be restored: {problem}.")

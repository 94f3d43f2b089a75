"""Tool phases: the application, not the model, decides which tool comes next."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .._checks import show
from .._errors import TabsideError
from .._json import freeze
from .._messages import Message, parts_of, result_text
from .._tools import Choice, Tool, settled


@dataclass(frozen=True)
class CallResult:
    type: Literal["success", "error"]
    text: str


@dataclass(frozen=True)
class CompletedCall:
    call_id: str
    name: str
    arguments: Any
    result: CallResult


@dataclass(frozen=True)
class UserMessage:
    id: str | None
    content: Any


@dataclass(frozen=True)
class PhaseContext:
    """The current user turn, frozen at every depth. Earlier turns are not in it."""

    thread_id: str
    run_id: str
    user_message: UserMessage
    completed_calls: tuple[CompletedCall, ...]


def snapshot(messages: list[Message], thread_id: str, run_id: str) -> PhaseContext:
    start = next((index for index in reversed(range(len(messages))) if messages[index]["role"] == "user"), None)
    if start is None:
        raise TabsideError("FEATURE_UNSUPPORTED", "Tool phases need a user message.")
    calls: dict[str, Any] = {}
    completed = []
    for message in messages[start:]:
        calls |= {call["id"]: call for call in parts_of(message, "tool_call")}
        if message["role"] == "tool":
            call = calls[message["call_id"]]
            result = CallResult("success" if message["status"] == "completed" else "error", result_text(message))
            completed.append(CompletedCall(call["id"], call["name"], freeze(call["arguments"]), result))
    user = UserMessage(messages[start].get("id"), freeze(messages[start]["content"]))
    return PhaseContext(thread_id, run_id, user, tuple(completed))


async def select_phase(
    selector: Callable[[PhaseContext], Any], context: PhaseContext, tools: tuple[Tool, ...]
) -> Choice:
    try:
        decision = await settled(selector(context))
    except TabsideError:
        raise
    except Exception as error:
        raise TabsideError("CALLBACK_FAILED", str(error) or repr(error)) from error
    if isinstance(decision, Mapping):
        if decision == {"type": "finalize"}:
            return Choice("none", is_phase=True)
        for tool in tools:
            if decision == {"type": "tool", "name": tool.name}:
                return Choice("required", tool.name, is_phase=True)
    expected = "{type: 'finalize'} or {type: 'tool', name} with a declared tool's name"
    raise TabsideError("FEATURE_UNSUPPORTED", f"A tool phase must be {expected}, not {show(decision)}.")

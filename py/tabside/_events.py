"""The events of a generation. JavaScript has the same tags and fields, in camelCase."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._engine.protocol import RawCall
from ._results import ToolCall


@dataclass(frozen=True)
class RoundStartEvent:
    round_index: int
    type: Literal["round_start"] = "round_start"


@dataclass(frozen=True)
class TextEvent:
    round_index: int
    text: str
    type: Literal["text", "reasoning"] = "text"


@dataclass(frozen=True)
class PartialEvent:
    """The structured answer grew. The core sends `patches`; the edge that users call fills in `value`."""

    round_index: int
    patches: list[Any]
    value: Any = None
    type: Literal["partial"] = "partial"


@dataclass(frozen=True)
class ToolEvent:
    round_index: int
    call: ToolCall
    type: Literal["tool_call", "tool_start", "tool_cancel"]


@dataclass(frozen=True)
class ToolResultEvent:
    round_index: int
    call: ToolCall
    output: Any
    type: Literal["tool_result"] = "tool_result"


@dataclass(frozen=True)
class ToolErrorEvent:
    round_index: int
    call: ToolCall
    error: Exception
    type: Literal["tool_error"] = "tool_error"


@dataclass(frozen=True)
class CallProblem:
    code: Literal["unknown_tool", "invalid_arguments"]
    message: str


@dataclass(frozen=True)
class ToolValidationErrorEvent:
    round_index: int
    request: RawCall
    error: CallProblem
    type: Literal["tool_validation_error"] = "tool_validation_error"


Event = (
    RoundStartEvent | TextEvent | PartialEvent | ToolEvent | ToolResultEvent | ToolErrorEvent | ToolValidationErrorEvent
)

"""What a generation gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._messages import Message

StopReason = Literal[
    "complete", "tool_calls", "max_rounds", "stop_condition", "max_tokens", "cancelled", "context_limit", "stop_string"
]


@dataclass(frozen=True)
class Usage:
    """Tokens, summed over every request to the engine. A count that the engine cannot give is None."""

    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_input_tokens: int | None = 0

    def __add__(self, other: Usage) -> Usage:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Usage(*(None if a is None or b is None else a + b for a, b in pairs))


@dataclass(frozen=True)
class ContextLimit:
    phase: Literal["input", "generation"]
    capacity_tokens: int | None
    input_tokens: int | None


@dataclass(frozen=True)
class GenerationWarning:
    """A setting that had no effect on this engine or model."""

    code: Literal["UNSUPPORTED_SETTING"]
    option: str
    message: str


@dataclass(frozen=True)
class ToolCall:
    """A call whose arguments have been validated and converted."""

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class Round:
    round_index: int
    text: str
    new_messages: list[Message]


@dataclass(frozen=True)
class StopContext:
    """What `stop_when` is asked about."""

    messages: list[Message]
    rounds: list[Round]
    latest_round: Round


@dataclass(frozen=True)
class PartialResult:
    text: str
    new_messages: list[Message]
    rounds: list[Round]


@dataclass(frozen=True)
class GenerationResult(PartialResult):
    """`text` is the latest round's. `has_output` tells an absent `output` from JSON null."""

    stop_reason: StopReason
    usage: Usage
    duration_ms: float
    tool_calls: list[ToolCall]
    output: Any
    has_output: bool
    context_limit: ContextLimit | None
    warnings: list[GenerationWarning]

"""What follows a round. No I/O: facts go in, and a decision comes out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .._results import StopReason
from .._turn.request import EndReason


@dataclass(frozen=True)
class RoundFacts:
    end: EndReason
    made_calls: bool
    manual: bool
    invalid_output: bool
    corrections_left: int
    rounds_left: int


def forced_stop(facts: RoundFacts) -> StopReason | None:
    """The reasons that outrank `stop_when`, which is then not asked."""
    if facts.end != "stop":
        return facts.end
    return "tool_calls" if facts.manual and facts.made_calls else None


def next_step(facts: RoundFacts, stop_requested: bool) -> StopReason | Literal["continue", "correct", "fail"]:
    if stop_requested:
        return "stop_condition"
    if facts.invalid_output and not facts.corrections_left:
        return "fail"
    if not (facts.made_calls or facts.invalid_output):
        return "complete"
    if not facts.rounds_left:
        return "max_rounds"
    return "correct" if facts.invalid_output else "continue"

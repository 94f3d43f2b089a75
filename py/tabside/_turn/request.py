"""What one turn is asked, and how it ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .._messages import Message
from .._results import ContextLimit, Usage
from .._tools import Choice, Output, Tool

EndReason = Literal["stop", "stop_string", "max_tokens", "context_limit", "cancelled"]


@dataclass(frozen=True)
class TurnRequest:
    messages: list[Message]
    """Checked by `read_messages`, with media resolved."""
    tools: tuple[Tool, ...] = ()
    choice: Choice = field(default_factory=Choice)
    output: Output | None = None
    sampling: dict[str, float] = field(default_factory=dict)
    max_tokens: int | None = None
    stop_strings: tuple[str, ...] = ()
    reasoning: bool | None = None

    @property
    def callable_tools(self) -> tuple[Tool, ...]:
        if self.choice.mode == "none":
            return ()
        return tuple(tool for tool in self.tools if self.choice.name in (None, tool.name))


@dataclass(frozen=True)
class TurnEnd:
    reason: EndReason
    usage: Usage
    context_limit: ContextLimit | None = None

"""Approval gates: a guarded tool's executor runs only after the application has said yes to that very call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .._errors import TabsideError
from .._tools import Tool, ToolContext, settled

Gate = bool | Callable[[Any], Any]
"""Whether a call needs approval: always, never, or as a function of its converted arguments says."""

Ask = Callable[[str], Any]
"""Waits for the decision on the call with this id. Only True approves; a string denies, and tells the model why."""


@dataclass(frozen=True)
class Arguments:
    """A chat remembers what the model wrote, while the executor gets what the validator made of it."""

    written: Any
    converted: Any


class Denied(Exception):
    """The message is the model's to read."""


def guard(tool: Tool, gate: Gate, ask: Ask | None, report: Callable[[str, str], None]) -> Tool:
    """`report` hears each call's id and its new status."""
    execute = tool.execute
    if execute is None:
        raise TabsideError("INVALID_TOOL", f"A chat runs its tools itself, so '{tool.name}' needs an executor.")

    async def validate(value: Any) -> Arguments:
        return Arguments(value, await settled(tool.validate(value)) if tool.validate else value)

    async def run(arguments: Arguments, context: ToolContext) -> Any:
        if await settled(gate(arguments.converted)) if callable(gate) else gate:
            report(context.call_id, "asking")
            decision = await settled(ask(context.call_id)) if ask else False
            if decision is not True or context.cancel_event.is_set():
                raise Denied(f"The user denied this call. {decision if isinstance(decision, str) else ''}".strip())
        report(context.call_id, "running")
        return await settled(execute(arguments.converted, context))

    return replace(tool, validate=validate, execute=run)

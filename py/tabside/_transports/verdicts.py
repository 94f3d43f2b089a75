"""What a transport requires of a finished turn. It has no loop to ask again in, so a fault is an error."""

from __future__ import annotations

import re

from .._checks import show
from .._engine.protocol import RawCall
from .._errors import TabsideError
from .._messages import parts_of
from .._signal import Interrupted
from .._tools import Output, Rejected, check_value, parse_arguments, parse_value
from .._turn import TurnEnd
from .ag_ui import Run


def check_end(end: TurnEnd) -> None:
    limit = end.context_limit
    if end.reason == "cancelled":
        raise Interrupted
    if limit and limit.phase == "input":
        counts = {"inputTokens": limit.input_tokens, "capacityTokens": limit.capacity_tokens}
        raise TabsideError("CONTEXT_OVERFLOW", "The conversation does not fit the model's context.", counts)
    if end.reason in ("max_tokens", "context_limit"):
        cause = "the model's context filled up" if limit else "it reached its token limit"
        raise TabsideError("OUTPUT_TRUNCATED", f"The reply was cut short: {cause}.", {"reason": end.reason})


def check_answer(text: str, output: Output) -> None:
    """UI need only be JSON: its renderer leaves out a bad component, and shows the rest."""
    try:
        value = parse_value(text)
        if not output.is_ui:
            check_value(value, output.schema)
    except Rejected as problem:
        raise TabsideError("INVALID_OUTPUT", f"The model's answer does not fit the schema. {problem}") from None


def accept_calls(calls: list[RawCall], run: Run, max_bytes: int | None) -> list[RawCall]:
    """The calls with their canonical ids, if every one of them may run."""
    schemas = {tool.name: tool.schema for tool in run.tools}
    taken = {call["id"] for message in run.messages for call in parts_of(message, "tool_call")}
    accepted = []
    for call in calls:
        if call.name not in schemas:
            raise TabsideError("TOOL_CALL_INVALID", f"The model called {show(call.name)}, which is not declared.")
        try:
            if max_bytes and len(call.arguments.encode(errors="replace")) > max_bytes:
                raise Rejected(f"They are over {max_bytes:,} bytes.")
            check_value(parse_arguments(call.arguments), schemas[call.name])
        except Rejected as problem:
            raise TabsideError(
                "TOOL_CALL_INVALID", f"The arguments for '{call.name}' are not valid. {problem}"
            ) from None
        call_id = _canonical_id(call.id, run.run_id, taken, alone=len(calls) == 1)
        taken.add(call_id)
        accepted.append(RawCall(call.name, call.arguments.strip() or "{}", call_id))
    return accepted


def _canonical_id(given: object, run_id: str, taken: set[str], alone: bool) -> str:
    """None comes from an engine that has no ids. An empty one comes from an engine that should have had one."""
    if given is None or (given == "" and alone):
        return next(new for number in range(1, len(taken) + 2) if (new := f"{run_id}:call:{number}") not in taken)
    if given == "":
        raise TabsideError("TOOL_CALL_INVALID", "The model made several calls, and left out the id of one.")
    if not (isinstance(given, str) and re.fullmatch(r"[!-~]{1,256}", given)):
        raise TabsideError("TOOL_CALL_INVALID", f"The model gave a call the malformed id {show(given)}.")
    if given in taken:
        raise TabsideError("TOOL_CALL_INVALID", f"The model gave the id '{given}' to a second call.")
    return given

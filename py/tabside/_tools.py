"""Tools and output schemas as the core holds them. Each edge builds these from its users' own forms."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _limits
from ._checks import show
from ._errors import TabsideError
from ._json import copy_json
from ._schema import Schema, parse_json
from ._signal import Signal

NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}


class Rejected(ValueError):
    """A model's value failed validation. The message is written for the model to read."""


class UnusableResult(TabsideError):
    """An executor returned something that JSON cannot hold. That is a bug, so it ends the generation."""


@dataclass(frozen=True)
class ToolContext:
    cancel_event: Signal
    call_id: str
    round_index: int


Validator = Callable[[Any], Any]
"""The user's own check. It returns the converted value, or an awaitable of it, or raises `ValueError`."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Schema
    execute: Callable[[Any, ToolContext], Any] | None = None
    validate: Validator | None = None
    for_javascript: bool = False
    """Its values go where every number is a float, so an integer that would be rounded is invalid."""


@dataclass(frozen=True)
class Output:
    schema: Schema
    validate: Validator | None = None
    max_correction_attempts: int = 0
    is_ui: bool = False
    for_javascript: bool = False


@dataclass(frozen=True)
class Choice:
    """What one turn may do with tools. A phase is a choice that is enforced and told to the model."""

    mode: Literal["auto", "required", "none"] = "auto"
    name: str | None = None
    is_phase: bool = False


async def settled(value: Any) -> Any:
    """Users' functions may be plain or async."""
    return await value if isinstance(value, Awaitable) else value


def check_tools(tools: Sequence[Tool]) -> tuple[Tool, ...]:
    _limits.check_limit(len(tools), _limits.TOOLS, "tools")
    names = set()
    for tool in tools:
        if not (isinstance(tool.name, str) and re.fullmatch(r"[\w.:/-]{1,128}", tool.name)):
            problem = "use 1 to 128 letters, digits and _ . : / -"
            raise TabsideError("INVALID_TOOL", f"{show(tool.name)} cannot name a tool: {problem}.")
        if tool.name in names:
            raise TabsideError("INVALID_TOOL", f"Two tools are named '{tool.name}'.")
        names.add(tool.name)
    manual = [tool.name for tool in tools if tool.execute is None]
    if 0 < len(manual) < len(tools):
        raise TabsideError("INVALID_TOOL", f"Give every tool an executor, or none: '{manual[0]}' lacks one.")
    return tuple(tools)


def parse_value(text: str) -> Any:
    try:
        return copy_json(parse_json(text), "the value")
    except ValueError as error:
        raise Rejected(f"It is not valid JSON: {error}") from error
    except TabsideError as error:
        raise Rejected(error.message) from error


def parse_arguments(text: str) -> Any:
    return parse_value(text) if text.strip() else {}


def check_value(value: Any, schema: Schema) -> None:
    if problems := schema.problems(value):
        raise Rejected("; ".join(map(str, problems[:5])))


def _check_integers(value: Any) -> None:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            _check_integers(item)
    elif isinstance(value, int) and float(value) != value:
        raise Rejected(f"The integer {value} has too many digits to be held exactly.")


async def validate(value: Any, target: Tool | Output) -> Any:
    """Check against the original schema, then with the user's validator. Gives the converted value."""
    check_value(value, target.schema)
    if target.for_javascript:
        _check_integers(value)
    if target.validate is None:
        return value
    try:
        return await settled(target.validate(value))
    except ValueError as error:
        raise Rejected(str(error)) from error
    except TabsideError:
        raise
    except Exception as error:
        raise TabsideError("CALLBACK_FAILED", f"A validator raised {error!r}.") from error

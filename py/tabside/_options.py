"""The options of `generate`, `count_input_tokens` and `prepare`."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from . import _limits
from ._checks import ANY, BOOLEAN, FUNCTION, Check, Spell, instance, integer, list_of, number, one_of, read_record
from ._engine.protocol import SAMPLING
from ._errors import TabsideError
from ._schema import Component, compile_schema, ui_schema
from ._tools import Choice, Output, Tool, check_tools

if TYPE_CHECKING:
    from ._media import MediaPolicy


@dataclass(frozen=True)
class Options:
    sampling: dict[str, float] = field(default_factory=dict)
    max_rounds: int = 20
    max_tokens_per_round: int | None = None
    reasoning: bool | None = None
    stop_strings: tuple[str, ...] = ()
    stop_when: Callable[[Any], Any] | None = None
    tools: tuple[Tool, ...] = ()
    tool_choice: Choice = field(default_factory=Choice)
    tool_phase: Callable[[Any], Any] | None = None
    tool_execution_timing: str = "immediate"
    tool_error_behavior: str = "continue"
    max_concurrent_tools: int = 1
    structured_output: Output | None = None
    components: tuple[Component, ...] = ()
    media: MediaPolicy | None = None
    spell: Spell = str


def _is_choice(value: Any) -> bool:
    if isinstance(value, Mapping):
        return list(value) == ["name"] and isinstance(value["name"], str)
    return value in ("auto", "required", "none")


SAMPLING_CHECKS = {
    "temperature": number(0),
    "top_p": number(0, 1),
    "top_k": integer(0, 2**31 - 1),
    "min_p": number(0, 1),
    "repetition_penalty": Check(number(math.ulp(0)).accepts, "a number above 0"),
    "presence_penalty": number(-100, 100),
    "frequency_penalty": number(-100, 100),
    "seed": integer(0, 2**32 - 1),
}


def option_checks(spell: Spell) -> dict[str, Check]:
    return SAMPLING_CHECKS | {
        "max_rounds": integer(1),
        "max_tokens_per_round": integer(1, 2**31 - 1),
        "reasoning": BOOLEAN,
        "stop_strings": list_of(str, "a list of strings that are not empty"),
        "stop_when": FUNCTION,
        "tools": list_of(Tool, f"tools made by {spell('define_tool')}"),
        "tool_choice": Check(_is_choice, "'auto', 'required', 'none' or a tool's {name}"),
        "tool_phase": FUNCTION,
        "tool_execution": one_of("sequential", "parallel"),
        "tool_execution_timing": one_of("immediate", spell("after_generation")),
        "tool_error_behavior": one_of("continue", "stop"),
        "max_concurrent_tools": integer(1),
        "structured_output": instance(Output, "a schema with its settings"),
        "components": list_of(Component, f"a list of components made by {spell('expose_component')}"),
        "media": ANY,
    }


NOTIFICATIONS = (
    "on_text", "on_reasoning", "on_round_start", "on_partial", "on_tool_call", "on_tool_start", "on_tool_result",
    "on_tool_error", "on_tool_cancel", "on_tool_validation_error",
)  # fmt: skip


def read_options(given: Any, spell: Spell = str) -> Options:
    """Check options whose tools, output and components an edge has already built.

    Notifications are checked here, for the sake of one list of names, and delivered by the edge.
    """
    options = read_record(given, option_checks(spell) | dict.fromkeys(NOTIFICATIONS, FUNCTION), spell)

    def require(holds: object, problem: str, *names: str) -> None:
        if not holds:
            raise TabsideError("INVALID_OPTION", problem.format(*map(spell, names)))

    for name in NOTIFICATIONS:
        options.pop(name, None)
    options["sampling"] = {name: options.pop(name) for name in SAMPLING if name in options}
    options["stop_strings"] = tuple(options.get("stop_strings", ()))
    _limits.check_limit(len(options["stop_strings"]), _limits.STOP_STRINGS, "stop strings")
    for string in options["stop_strings"]:
        _limits.check_limit(len(string), _limits.STOP_STRING_CHARACTERS, "characters in a stop string")
    options["tools"] = check_tools(options.get("tools", ()))

    if options.pop("tool_execution", None) == "parallel":
        options.setdefault("max_concurrent_tools", _limits.CALLS_PER_TURN)
    else:
        require(
            "max_concurrent_tools" not in options,
            "'{}' needs '{}' set to 'parallel'.",
            "max_concurrent_tools",
            "tool_execution",
        )

    if "tool_choice" in options:
        require("tool_phase" not in options, "Give '{}' or '{}', not both.", "tool_choice", "tool_phase")
        options["tool_choice"] = read_choice(options["tool_choice"], options["tools"])

    if "components" in options:
        require("structured_output" not in options, "Give '{}' or '{}', not both.", "components", "structured_output")
        require(options["components"], "'{}' needs at least one component.", "components")
        options["components"] = tuple(options["components"])
        schema = compile_schema(ui_schema(options["components"]), "components")
        options["structured_output"] = Output(schema, is_ui=True)

    if "media" in options:
        from ._media import read_media_policy

        options["media"] = read_media_policy(options["media"], spell)
    return replace(Options(**options), spell=spell)


def read_choice(given: Any, tools: tuple[Tool, ...]) -> Choice:
    choice = Choice("required", given["name"]) if isinstance(given, Mapping) else Choice(given)
    if choice.mode == "required" and not any(choice.name in (None, tool.name) for tool in tools):
        wanted = f"the tool '{choice.name}'" if choice.name else "a tool"
        raise TabsideError("INVALID_OPTION", f"A call of {wanted} is required, but none is declared.")
    return choice

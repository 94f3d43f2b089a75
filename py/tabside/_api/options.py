"""Messages and options as Python users write them, turned into the core's own."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, get_args, get_origin

from .. import _limits
from .._checks import integer, read_record
from .._errors import TabsideError
from .._events import RoundStartEvent, ToolErrorEvent, ToolEvent, ToolResultEvent, ToolValidationErrorEvent
from .._messages import Message, read_messages
from .._options import NOTIFICATIONS, Options, read_options
from .._results import StopContext
from .._schema import Component, all_components, compile_schema
from .._tools import Output
from .._turn.phases import PhaseContext
from .docstrings import read_docstring
from .hints import read_schema
from .tasks import CANCEL_EVENT, CancelEvent, readable
from .tools import Tool, core_tool

_OPTIONAL: tuple[Any, ...] = (NotRequired,)

Messages = str | Sequence[Mapping[str, Any]]
"""A history, or the text of one user message."""


@dataclass(frozen=True)
class StructuredOutput:
    """`schema` is a JSON Schema, or a type: then `result.output` is an instance of it."""

    schema: Any
    max_correction_attempts: int = 0


@dataclass(frozen=True)
class ExposedComponent(Component):
    component: Any = field(default=None, compare=False)


class GenerateOptions(TypedDict, total=False):
    max_rounds: int
    max_tokens_per_round: int | None
    reasoning: bool | None
    stop_strings: Sequence[str]
    stop_when: Callable[[StopContext], Any]
    temperature: float | None
    top_p: float | None
    top_k: int | None
    min_p: float | None
    repetition_penalty: float | None
    presence_penalty: float | None
    frequency_penalty: float | None
    seed: int | None
    tools: Sequence[Tool | Callable[..., Any]]
    tool_choice: Literal["auto", "required", "none"] | Mapping[str, str]
    tool_phase: Callable[[PhaseContext], Any]
    tool_execution: Literal["sequential", "parallel"]
    tool_execution_timing: Literal["immediate", "after_generation"]
    tool_error_behavior: Literal["continue", "stop"]
    max_concurrent_tools: int
    structured_output: Any
    components: Sequence[ExposedComponent]
    media: Mapping[str, Any]
    cancel_event: CancelEvent | None
    on_text: Callable[[str], object]
    on_reasoning: Callable[[str], object]
    on_partial: Callable[[Any], object]
    on_round_start: Callable[[RoundStartEvent], object]
    on_tool_call: Callable[[ToolEvent], object]
    on_tool_start: Callable[[ToolEvent], object]
    on_tool_cancel: Callable[[ToolEvent], object]
    on_tool_result: Callable[[ToolResultEvent], object]
    on_tool_error: Callable[[ToolErrorEvent], object]
    on_tool_validation_error: Callable[[ToolValidationErrorEvent], object]


@dataclass(frozen=True)
class Call:
    """One call's checked input. Later changes to what the user passed do not reach it."""

    messages: list[Message]
    options: Options
    listeners: dict[str, Callable[[Any], object]]
    """By the type of event."""
    cancel_event: CancelEvent | None


def read_call(messages: Messages, given: Mapping[str, Any]) -> Call:
    options = dict(given)
    cancel_event = read_cancel_event(options.pop("cancel_event", None))
    core = read_options(_built(options))
    listeners = {
        name[3:]: read_listener(name, options[name]) for name in NOTIFICATIONS if options.get(name) is not None
    }
    return Call(_messages(messages), core, listeners, cancel_event)


def _built(given: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(given)
    if isinstance(tools := options.get("tools"), (list, tuple)):
        _limits.check_limit(len(tools), _limits.TOOLS, "tools")
        options["tools"] = list(map(core_tool, tools))
    if options.get("structured_output") is not None:
        options["structured_output"] = _output(options["structured_output"])
    return options


def read_cancel_event(given: Any) -> CancelEvent | None:
    return read_record({"cancel_event": given}, {"cancel_event": CANCEL_EVENT}).get("cancel_event")


def read_listener(name: str, listener: Any) -> Callable[[Any], object]:
    if not callable(listener) or inspect.iscoroutinefunction(listener):
        raise TabsideError("INVALID_OPTION", f"'{name}' must be a plain function: nothing awaits a listener.")
    return listener  # type: ignore[no-any-return]


def expose_component(
    component: Any = None,
    *,
    name: str | None = None,
    description: str | None = None,
    props: Mapping[str, Any] | None = None,
    children: Literal["text", "any"] | Sequence[ExposedComponent] | None = None,
    max_children: int | None = None,
) -> ExposedComponent:
    """Let a model use `component`, which may be anything that your renderer knows how to show.

    Args:
        name: By default the component's own `__name__`.
        description: By default the docstring of a function.
        props: A JSON Schema or a type for each prop. `NotRequired[...]` marks one that may be absent.
        children: Absent for a leaf. The components in a list need not be roots.
    """
    with readable:
        name = name or getattr(component, "__name__", "")
        if description is None:
            description = read_docstring(inspect.getdoc(component) or "")[0] if inspect.isroutine(component) else ""
        if not isinstance(props := props or {}, Mapping):
            raise TabsideError("INVALID_COMPONENT", f"Component {name!r}: props must map each name to a schema.")
        optional = {key: get_args(hint)[0] for key, hint in props.items() if get_origin(hint) in _OPTIONAL}
        schemas = {key: read_schema(optional.get(key, hint), f"prop {key!r}").schema for key, hint in props.items()}
        allowed: Any = tuple(children) if isinstance(children, list) else children or None
        exposed = ExposedComponent(name, description, schemas, frozenset(optional), allowed, max_children, component)
        all_components([exposed])
        return exposed


def _output(given: Any) -> Output:
    output = given if isinstance(given, StructuredOutput) else StructuredOutput(given)
    attempts = {"max_correction_attempts": output.max_correction_attempts}
    settings = read_record(attempts, {"max_correction_attempts": integer(0)})
    shape = read_schema(output.schema, "structured_output")
    return Output(compile_schema(shape.schema, "structured_output"), shape.convert, **settings)


def _messages(given: Messages) -> list[Message]:
    messages = read_messages([{"role": "user", "content": given}] if isinstance(given, str) else given)
    for message in messages:
        if message["role"] == "user" and isinstance(message["content"], list):
            for part in message["content"]:
                if isinstance(source := part.get("source"), (bytes, bytearray, memoryview, os.PathLike)):
                    part["source"] = {"type": "data", "value": _media_bytes(source)}
    return messages


def _media_bytes(source: Any) -> bytes:
    try:
        return Path(source).read_bytes() if isinstance(source, os.PathLike) else bytes(source)
    except OSError as error:
        raise TabsideError("INVALID_MEDIA", f"{source} cannot be read: {error.strerror}.") from None

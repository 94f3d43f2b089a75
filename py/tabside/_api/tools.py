"""Tools as users define them: a typed function, or a name with a schema."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from .. import _tools
from .._checks import FUNCTION, TEXT, read_record, show
from .._errors import TabsideError
from .._json import copy_json
from .._messages import Message, new_message
from .._results import ToolCall
from .._schema import compile_schema
from .blocking import BlockingEvent, call_plain
from .docstrings import read_docstring
from .hints import MISSING, Field, Reader, Shape, read_schema
from .runtime import IN_PYODIDE
from .tasks import readable


@dataclass(frozen=True)
class ToolContext:
    """Given to an executor that has a keyword-only `context` parameter."""

    cancel_event: Any
    """Has `is_set()` and `wait()`. An async executor awaits `wait()`; a plain one blocks in `wait(timeout)`."""
    call_id: str
    round_index: int


@dataclass(frozen=True)
class Tool:
    """What `define_tool` gives. Calling it calls `execute`, so a decorated function stays usable."""

    name: str
    description: str
    json_schema: Any
    execute: Callable[..., Any] | None = field(repr=False)
    _core: _tools.Tool = field(repr=False, compare=False)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if self.execute is None:
            raise TabsideError("INVALID_TOOL", f"The tool '{self.name}' has no executor.")
        return self.execute(*arguments, **keywords)


def define_tool(
    name: str | Callable[..., Any],
    input_schema: Any = None,
    *,
    description: str | None = None,
    execute: Callable[..., Any] | None = None,
) -> Tool:
    """Make a tool from a typed function, or from a name and a schema.

    Args:
        name: The tool's name, or a function whose name, hints and docstring define the tool.
        input_schema: A JSON Schema, dataclass, TypedDict or Pydantic model. By default there are no arguments.
        description: What the model is told about the tool.
        execute: Takes the validated arguments as one value. Without it, calls are left to the application.
    """
    with readable:
        read_record({"description": description, "execute": execute}, {"description": TEXT, "execute": FUNCTION})
        if isinstance(name, str):
            shape = read_schema(_tools.NO_ARGUMENTS if input_schema is None else input_schema, f"tool '{name}'")
            run = execute and _executor(execute, lambda arguments: partial(execute, arguments), lambda value: value)
            return _tool(name, description or "", shape, execute, run)
        if input_schema is not None or execute is not None:
            raise TabsideError("INVALID_TOOL", "A function is its own schema and executor. Give it alone, or a name.")
        return _function_tool(name, description)


def core_tool(given: Any) -> _tools.Tool:
    return (given if isinstance(given, Tool) else _function_tool(given, None))._core


def tool_result(call: ToolCall, output: Any) -> Message:
    """The message that answers a call which the application ran itself."""
    with readable:
        if not isinstance(call, ToolCall):
            raise TabsideError("INVALID_MESSAGE", f"tool_result takes one of result.tool_calls, not {show(call)}.")
        output = copy_json(output, f"the result of {call.name}")
        return new_message("tool", call_id=call.id, status="completed", output=output)


def _tool(name: str, description: str, shape: Shape, execute: Any, run: Any) -> Tool:
    core = _tools.Tool(name, description, compile_schema(shape.schema, f"tool '{name}'"), run, shape.convert)
    _tools.check_tools([core])
    return Tool(name, description, json.loads(json.dumps(core.schema.original)), execute, core)


def _function_tool(function: Any, description: str | None) -> Tool:
    named = inspect.unwrap(function.func if isinstance(function, partial) else function)
    if not (inspect.isfunction(named) or inspect.ismethod(named)):
        raise TabsideError(
            "INVALID_TOOL", f"A tool is a Python function or comes from define_tool, not {show(function)}."
        )
    name = named.__name__
    summary, notes = read_docstring(inspect.getdoc(named) or "")
    reader = Reader(f"tool '{name}'")
    hints = reader.hints(named, "")
    bound = function.keywords if isinstance(function, partial) else {}
    fields = {}
    for key, parameter in inspect.signature(function).parameters.items():
        if key in bound or _is_context(parameter):
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TabsideError(
                "INVALID_TOOL", f"A model passes arguments by name, which '{key}' of {name} cannot take."
            )
        if key not in hints:
            raise TabsideError("INVALID_TOOL", f"The parameter '{key}' of {name} needs a type hint.")
        if type(parameter.default).__module__ == "pydantic.fields":
            advice = "Write Annotated[TYPE, Field(...)], and give any default plainly."
            raise TabsideError("INVALID_TOOL", f"The default of '{key}' of {name} is a Pydantic Field. {advice}")
        required = parameter.default is parameter.empty
        fields[key] = Field(hints[key], required, MISSING if required else parameter.default, notes.get(key, ""))
    run = _executor(function, lambda arguments: partial(function, **arguments), partial(_to_json, name))
    return _tool(name, description or summary, reader.finish(reader.record(fields, "")), function, run)


def _is_context(parameter: inspect.Parameter) -> bool:
    return parameter.name == "context" and parameter.kind is parameter.KEYWORD_ONLY


def _executor(
    function: Callable[..., Any], bind: Callable[[Any], Callable[..., Any]], finish: Callable[[Any], Any]
) -> Callable[[Any, _tools.ToolContext], Awaitable[Any]]:
    is_async = inspect.iscoroutinefunction(function)
    try:
        wants_context = any(map(_is_context, inspect.signature(function).parameters.values()))
    except ValueError:  # some built-in functions have no signature
        wants_context = False

    async def run(arguments: Any, context: _tools.ToolContext) -> Any:
        call = bind(arguments)
        if wants_context:
            event = context.cancel_event if is_async else BlockingEvent(context.cancel_event)
            call = partial(call, context=ToolContext(event, context.call_id, context.round_index))
        returned = call() if is_async else await _tools.settled(call_plain(call))
        return finish(await _tools.settled(returned))

    return run


def _to_json(name: str, value: Any) -> Any:
    """A function may return whatever its parameters may take."""
    try:
        return json.loads(json.dumps(value, default=_json_form, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise _tools.UnusableResult("INVALID_VALUE", f"The result of {name} is not JSON: {error}.") from None


def _json_form(value: Any) -> Any:
    if hasattr(type(value), "__pydantic_serializer__"):
        return type(value).__pydantic_serializer__.to_python(value, mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {member.name: getattr(value, member.name) for member in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, (Decimal, UUID)):
        return str(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=repr)
    if IN_PYODIDE:
        from .._browser import from_js

        if (converted := from_js(value)) is None or type(converted) is not type(value):
            return converted
    raise TypeError(f"it holds a {type(value).__name__}")

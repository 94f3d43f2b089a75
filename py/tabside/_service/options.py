"""Messages and options as `js/options.ts` sends them, turned into the core's own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from .. import _limits
from .._checks import ANY, FUNCTION, RECORD, TEXT, instance, integer, read_record
from .._errors import TabsideError
from .._messages import Message, read_messages
from .._options import Options, read_options
from .._port.casing import camel, from_js, to_js
from .._schema import Component, compile_schema
from .._tools import NO_ARGUMENTS, Output, Tool, ToolContext, UnusableResult, Validator
from . import Service

PageFunction = Callable[[Any], Awaitable[Any]]


def page_messages(given: Any) -> list[Message]:
    if isinstance(given, list):
        _limits.check_limit(len(given), _limits.MESSAGES, "messages")
    return read_messages(from_js(given), camel)


def page_options(service: Service, given: Any) -> Options:
    if isinstance(given, dict):
        given = _with_functions(service, given)
        for name in ("stopWhen", "toolPhase"):
            if callable(function := given.get(name)):
                given[name] = with_record(function)
        if isinstance(tools := given.get("tools"), list):
            _limits.check_limit(len(tools), _limits.TOOLS, "tools")
            given["tools"] = [page_tool(service, tool) for tool in tools]
        if given.get("structuredOutput") is not None:
            given["structuredOutput"] = _output(service, given["structuredOutput"])
        if isinstance(kit := given.get("components"), dict):
            given["components"] = _components(kit)
        if isinstance(media := given.get("media"), dict):
            from .._media.page import page_media

            given["media"] = page_media(media)
    return read_options(given, camel)


def with_record(function: PageFunction) -> PageFunction:
    """For a page function that takes one of the core's dataclasses."""
    return lambda record: function(to_js(record))


def page_tool(service: Service, given: Any) -> Tool:
    checks = {"name": ANY, "description": TEXT, "input_schema": ANY, "execute": FUNCTION, "validate": FUNCTION}
    where = f"tools.{given.get('name')}" if isinstance(given, dict) else "A tool"
    tool = read_record(_with_functions(service, given), checks, camel, where)
    return Tool(
        tool.get("name", ""),
        tool.get("description", ""),
        compile_schema(tool.get("input_schema", NO_ARGUMENTS), f"tool '{tool.get('name')}'"),
        _executor(tool["execute"]) if "execute" in tool else None,
        _validator(tool.get("validate")),
        for_javascript=True,
    )


def _with_functions(service: Service, given: Any) -> Any:
    return {key: service.function(value) for key, value in given.items()} if isinstance(given, dict) else given


def _executor(function: PageFunction) -> Callable[[Any, ToolContext], Awaitable[Any]]:
    async def execute(arguments: Any, context: ToolContext) -> Any:
        try:
            return await function(
                {"arguments": arguments, "callId": context.call_id, "roundIndex": context.round_index}
            )
        except TabsideError as error:
            if error.code != "CALLBACK_FAILED":  # the executor returned, but its result could not cross
                raise UnusableResult(error.code, error.message, error.details) from None
            raise

    return execute


def _validator(function: PageFunction | None) -> Validator | None:
    """A converted value may be a `Date` or a class, so it stays on the page, and its index stands in for it."""
    if function is None:
        return None

    async def validate(value: Any) -> Any:
        verdict = await function(value)
        if "issues" in verdict:
            raise ValueError("; ".join(f"{'.'.join(path) or 'the value'}: {text}" for path, text in verdict["issues"]))
        return verdict["index"]

    return validate


def _output(service: Service, given: Any) -> Output:
    checks = {"schema": ANY, "validate": FUNCTION, "max_correction_attempts": integer(0)}
    output = read_record(_with_functions(service, given), checks, camel, "structuredOutput")
    schema = compile_schema(output.get("schema"), "structuredOutput.schema")
    attempts = output.get("max_correction_attempts", 0)
    return Output(schema, _validator(output.get("validate")), attempts, for_javascript=True)


def _components(kit: dict[str, Any]) -> list[Component]:
    """Each component is listed once, after its children, which it names by index."""
    checks = {
        "name": TEXT,
        "description": TEXT,
        "props": RECORD,
        "optional_props": ANY,
        "children": instance((str, list, bool), "'text', 'any' or a list of components"),
        "max_children": integer(0),
    }
    built: list[Component] = []
    for given in kit["all"]:
        fields = read_record(given, checks, camel, "component")
        children = fields.get("children") or None
        built.append(
            Component(
                name=fields.get("name", ""),
                description=fields.get("description", ""),
                props=fields.get("props", {}),
                optional_props=frozenset(fields["optional_props"]),
                children=tuple(built[index] for index in children) if isinstance(children, list) else children,
                max_children=fields.get("max_children"),
            )
        )
    return [built[index] for index in kit["roots"]]

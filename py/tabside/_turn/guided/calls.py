"""A call as a line of Python, which small models have read far more of than any JSON envelope."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..._json import to_text
from ..._schema import Grammar
from ..._schema.gbnf import either
from ..._schema.nodes import Array, Boolean, Choice, Node, Object, Property
from ..._schema.signature import signature
from ..._tools import Tool
from .copying import Options, plain
from .source import Source
from .words import terms

FENCE = "```python\n"
_PLAIN_TYPES = ("string", "number", "integer")


def parameters(tool: Tool) -> list[Property] | None:
    """Required ones first. None where the arguments are not a record, and so are written as one JSON value."""
    node = tool.schema.node
    if not isinstance(node, Object) or node.values or node.min_properties:
        return None
    return sorted(node.properties, key=lambda member: not member.required)


def describe(tool: Tool) -> str:
    members = parameters(tool)
    lines = [tool.schema.signature] if members is None else map(_describe_parameter, members)
    return "\n".join([f"{tool.name}: {tool.description}", *lines])


def _describe_parameter(member: Property) -> str:
    kind, notes = signature(member.node), ""
    if kind.startswith("// "):
        notes, kind = kind.removeprefix("// ").split("\n", 1)
    remarks = ", ".join([kind] * (kind not in _PLAIN_TYPES or not notes) + ["optional"] * (not member.required))
    return f"- {member.name}" + (f" ({remarks})" if remarks else "") + (f": {notes}" if notes else "")


def write_call(name: str, arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return f"{name}({to_text(arguments)})"
    return f"{name}({', '.join(f'{key}={to_text(value)}' for key, value in arguments.items())})"


def worth_asking(members: Sequence[Property], source: Source, asked: frozenset[str]) -> list[Property]:
    """Leaves out an optional choice or flag that the conversation says nothing of."""

    def might_apply(member: Property) -> bool:
        node = plain(member.node)
        if choices := _choices(node):
            return any(map(source.states, choices)) or _is_raised(member, asked)
        return not isinstance(node, Boolean) or _is_raised(member, asked)

    return [member for member in members if member.required or might_apply(member)]


def _choices(node: Node) -> tuple[Any, ...]:
    node = plain(node.items) if isinstance(node, Array) and node.items else node
    return node.values if isinstance(node, Choice) else ()


def _is_raised(member: Property, asked: frozenset[str]) -> bool:
    """A flag has no value to look for, so its description counts as well."""
    node = plain(member.node)
    notes = member.node.description or node.description if isinstance(node, Boolean) else ""
    flags = [it.name for it in node.properties] if isinstance(node, Object) else []
    return bool(terms(" ".join([member.name, notes or "", *flags])) & asked)


def arguments_grammar(grammar: Grammar, members: Sequence[Property], options: Options) -> str:
    """Every member is written, and `supported` then decides on the optional ones."""
    parts = []
    for index, member in enumerate(members):
        offered = either(Grammar.literal(to_text(value)) for value in options.get(member.name, ()))
        value = offered if member.name in options else grammar.add(member)
        parts += [Grammar.literal(_lead(index, member)), value]
    return " ".join([*parts, '")"'])


def read_arguments(text: str, members: Sequence[Property]) -> dict[str, Any]:
    """`text` is what `arguments_grammar` admits."""
    arguments, position = {}, 0
    for index, member in enumerate(members):
        arguments[member.name], position = json.JSONDecoder().raw_decode(text, position + len(_lead(index, member)))
    return arguments


def _lead(index: int, member: Property) -> str:
    return f"{', ' if index else '('}{member.name}="


def supported(
    draft: dict[str, Any], members: Sequence[Property], source: Source, asked: frozenset[str]
) -> dict[str, Any]:
    """The draft without what the model made up: optional values that nobody gave, and options read off a list."""
    kept = {}
    for member in members:
        value, node = draft[member.name], plain(member.node)
        if isinstance(value, list) and len(value) > 2 and tuple(value) == _choices(node)[: len(value)]:
            value = [item for item in value if source.states(item)] or value
        named = value is not None and isinstance(node, (Boolean, Choice, Object)) and _is_raised(member, asked)
        if member.required or named or source.states(value):
            kept[member.name] = value
    return kept

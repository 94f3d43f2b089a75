"""A call as a line of Python, which small models have read far more of than any JSON envelope."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ..._json import to_text
from ..._schema import Grammar
from ..._schema.gbnf import either
from ..._schema.nodes import Object, Property
from ..._schema.signature import signature
from ..._tools import Tool
from .copying import Options
from .evidence import EXAMPLES

FENCE = "```python\n"
_PLAIN_TYPES = ("string", "number", "integer")


def parameters(tool: Tool) -> list[Property] | None:
    """Required ones first. None where the arguments are not a record, and so are written as one JSON value."""
    node = tool.schema.node
    if not isinstance(node, Object) or node.values or node.min_properties:
        return None
    return sorted(node.properties, key=lambda member: not member.required)


def describe(tool: Tool, brief: bool = False) -> str:
    """As prose. Shown `title: The title`, the model takes the description for the value.

    `brief` leaves out what else it may copy: examples, and optional parameters.
    """
    members = parameters(tool)
    if members and len(members) == 1 and signature(members[0].node) in _PLAIN_TYPES:
        members = []  # the grammar writes its name, and there is no other to tell it from
    sentences = (
        [tool.schema.signature]
        if members is None
        else [_describe_parameter(it, brief) for it in members if it.required or not brief]
    )
    return " ".join([f"The function {tool.name}: {tool.description}", *sentences])


def _describe_parameter(member: Property, brief: bool) -> str:
    kind, notes = signature(member.node), ""
    if kind.startswith("// "):
        notes, kind = kind.removeprefix("// ").split("\n", 1)
    notes = EXAMPLES.sub(".", notes) if brief else notes
    if not notes:
        return f"`{member.name}` is {'a ' * (kind in _PLAIN_TYPES)}{kind}."
    notes = notes[0].lower() + notes[1:] if notes[1:2].islower() else notes
    return f"`{member.name}`{f' ({kind})' * (kind not in _PLAIN_TYPES)} is {notes}"


def write_call(name: str, arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return f"{name}({to_text(arguments)})"
    return f"{name}({', '.join(f'{key}={to_text(value)}' for key, value in arguments.items())})"


def arguments_grammar(grammar: Grammar, members: Sequence[Property], options: Options) -> str:
    """Every member is written, and the optional ones are judged afterwards."""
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

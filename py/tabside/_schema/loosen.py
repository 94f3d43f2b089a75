"""Writes nodes back as a JSON Schema that llguidance, Chrome's constraint engine, can compile."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .document import DEFS, Json
from .nodes import SAFE_INTEGER, Array, Boolean, Choice, Definition, Node, Null, Number, Object, Ref, String, Union

if TYPE_CHECKING:
    from .pattern import Pattern

_FORMATS = {"date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_MAX_COUNT = 1000
"""Larger lengths and counts are left to validation."""


def loosen(root: Node) -> Json:
    used: list[Definition] = []
    schema = _schema(root, used)
    definitions = {}
    for definition in used:  # Writing a definition can lengthen the list.
        if definition.name not in definitions:
            definitions[definition.name] = _schema(definition.node, used)
    return {**schema, "$defs": definitions} if definitions else schema


def _schema(node: Node, used: list[Definition]) -> Json:
    schema: Json = {}
    match node:
        case Ref():
            used.append(node.definition)
            schema = {"$ref": DEFS + node.definition.name}
        case Null():
            schema = {"type": "null"}
        case Boolean():
            schema = {"type": "boolean"}
        case Choice():
            schema = {"enum": list(node.values)}
        case Number():
            schema = {"type": "integer" if node.integer else "number"}
            if node.minimum is not None and abs(node.minimum) < SAFE_INTEGER:
                schema["exclusiveMinimum" if node.exclusive_minimum else "minimum"] = node.minimum
            if node.maximum is not None and abs(node.maximum) < SAFE_INTEGER:
                schema["exclusiveMaximum" if node.exclusive_maximum else "maximum"] = node.maximum
        case String():
            schema = {"type": "string", **_counts("Length", node.min_length, node.max_length), **_shape(node)}
        case Array():
            schema = {"type": "array", **_counts("Items", node.min_items, node.max_items)}
            if node.prefix:
                schema["prefixItems"] = [_schema(item, used) for item in node.prefix]
            schema["items"] = _schema(node.items, used) if node.items else False
        case Object():
            schema = {
                "type": "object",
                "properties": {member.name: _schema(member.node, used) for member in node.properties},
                "required": [member.name for member in node.properties if member.required],
                "additionalProperties": _schema(node.values, used) if node.values else False,
            }
        case Union():
            schema = {"anyOf": [_schema(option, used) for option in node.options]}
    return {**schema, "description": node.description} if node.description else schema


def _counts(what: str, least: int, most: int | None) -> dict[str, Any]:
    counts = {f"min{what}": min(least, _MAX_COUNT)} if least else {}
    return counts if most is None or most > _MAX_COUNT else {**counts, f"max{what}": most}


def _shape(node: String) -> Json:
    if not node.patterns:
        return {"format": node.format} if node.format in _FORMATS else {}
    from .pattern import parse_pattern

    try:
        return {"pattern": _portable(parse_pattern(node.patterns[0]), True, True)}
    except ValueError:
        return {}


def _portable(pattern: Pattern, first: bool, last: bool) -> str:
    """The pattern in the syntax that Rust and JavaScript share. Raises ValueError if it has no such form."""
    from .characters import NON_ASCII, Characters, complement, intersect
    from .pattern import Edge, Options, Repeat, Sequence

    def member(code: int) -> str:
        return chr(code) if code > 0x7F or chr(code).isalnum() else f"\\x{code:02X}"

    match pattern:
        case Characters():
            alphabet = ((0, 0x7F), *NON_ASCII)
            ranges = intersect(pattern.outline(), alphabet)
            rest = intersect(complement(ranges), alphabet)
            if not rest:
                return r"[\s\S]"
            if len(ranges) == 1 and ranges[0][0] == ranges[0][1]:
                return member(ranges[0][0])
            if ranges:
                negated = ranges[-1][1] > rest[-1][1]
                spans = (member(a) if a == b else f"{member(a)}-{member(b)}" for a, b in (rest if negated else ranges))
                return f"[{'^' * negated}{''.join(spans)}]"
        case Sequence():
            end = len(pattern.parts) - 1
            return "".join(_portable(it, first and n == 0, last and n == end) for n, it in enumerate(pattern.parts))
        case Options():
            return f"(?:{'|'.join(_portable(part, False, False) for part in pattern.parts)})"
        case Repeat() if max(pattern.least, pattern.most or 0) <= _MAX_COUNT:
            body = _portable(pattern.body, False, False)
            counts = f"{{{pattern.least},{'' if pattern.most is None else pattern.most}}}"
            return body + counts if isinstance(pattern.body, (Characters, Options)) else f"(?:{body}){counts}"
        case Edge() if last if pattern.end else first:
            return "$" if pattern.end else "^"
    raise ValueError(pattern)

"""Turns a document into nodes.

The unit of work is a list of *facets*: schemas that all apply to one value, gathered through `$ref` and `allOf`.
Definitions are built from a queue, so a long chain of references costs no stack.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .document import DEFS, TYPES, Document, Json, too_large, unique_name
from .json_text import identity
from .nodes import (
    Anything,
    Array,
    Boolean,
    Choice,
    Definition,
    Never,
    Node,
    Null,
    Number,
    Object,
    Property,
    Ref,
    String,
    Union,
)
from .prune import prune

MAX_MERGES = 20_000
"""How many facets may be merged in all. Intersections of recursive schemas can multiply without it."""
_MAX_COMBINATIONS = 64
"""Further unions on one value are left to validation."""

_NOTES = ("description", "default")
_STRUCTURE = {"$ref", "allOf", "anyOf", "oneOf", *_NOTES}
_IMPLIED_TYPES = {
    **dict.fromkeys(("properties", "required", "additionalProperties", "patternProperties", "propertyNames"), "object"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems"), "array"),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), "string"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), "number"),
}
_VALUE_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}


def normalise(document: Document) -> Node:
    builder = _Builder(document)
    root = builder.node([document.root])
    for definition, facets, unions, notes in builder.queue:  # Building a definition can lengthen the queue.
        definition.node = replace(builder.merge(facets, unions), **notes)
    return prune(root, [definition for definition, *_ in builder.queue])


class _Builder:
    def __init__(self, document: Document) -> None:
        self.queue: list[tuple[Definition, list[Json], list[list[Json]], Json]] = []
        self._targets = document.definitions
        self._definitions: dict[frozenset[int], Definition] = {}
        self._names: set[str] = set()
        self._merges = 0

    def node(self, schemas: Sequence[Json], given: Sequence[Json] = (), pending: Sequence[list[Json]] = ()) -> Node:
        """What satisfies all `schemas`, the facets `given`, and one option of each `pending` union."""
        facets, unions = list(given), list(pending)
        near: list[Json] = []
        far: list[Json] = []
        names: list[str] = []
        seen: set[int] = set()
        stack = [(schema, near) for schema in reversed(schemas)]
        while stack:
            schema, side = stack.pop()
            if id(schema) in seen:
                continue
            seen.add(id(schema))
            side.append(schema)
            if not schema.keys() <= _STRUCTURE:
                facets.append(schema)
            unions += [schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema]
            stack += [(part, side) for part in reversed(schema.get("allOf", ()))]
            if "$ref" in schema:
                names.append(schema["$ref"].removeprefix(DEFS))
                stack.append((self._targets[names[-1]], far))
        self._spend(len(seen) + len(given) - 2)
        if not names:
            node = self.merge(facets, unions)
            notes = _notes(near)
            return replace(node, **notes) if notes else node
        key = frozenset(map(id, (*facets, *unions)))
        if key not in self._definitions:
            self._definitions[key] = Definition(unique_name(names[0], self._names))
            self.queue.append((self._definitions[key], facets, unions, _notes(far)))
        return Ref(self._definitions[key], **_notes(near))

    def _spend(self, merges: int) -> None:
        self._merges += max(merges, 0)
        if self._merges > MAX_MERGES:
            raise too_large(f"its allOf, anyOf and $ref combine more than {MAX_MERGES:,} schemas")

    def merge(self, facets: list[Json], unions: list[list[Json]]) -> Node:
        if unions:
            first, *rest = unions
            while rest and (len(rest) > 8 or math.prod(map(len, (first, *rest))) > _MAX_COMBINATIONS):
                rest.pop()
            return _union([self.node([option], facets, rest) for option in first])
        if len(facets) > 1:
            self._spend(sum(len(facet.get("properties", ())) + len(facet.get("enum", ())) // 8 for facet in facets))
        if {} in _all(facets, "not"):
            return Never()
        types = list(TYPES)
        for declared in _all(facets, "type"):
            names = [declared] if isinstance(declared, str) else declared
            types = [name for name in dict.fromkeys([*names, *["integer"] * ("number" in names)]) if name in types]
        if choices := _all(facets, "enum") + [[value] for value in _all(facets, "const")]:
            return _choice(choices, types)
        if not _all(facets, "type"):
            types = list(
                dict.fromkeys(_IMPLIED_TYPES[key] for facet in facets for key in facet if key in _IMPLIED_TYPES)
            )
            if not types:
                return Anything()
        return _union([self._typed(name, facets) for name in types if name != "integer" or "number" not in types])

    def _typed(self, name: str, facets: list[Json]) -> Node:
        match name:
            case "object":
                return self._object(facets)
            case "array":
                return self._array(facets)
            case "string":
                return _string(facets)
            case "number" | "integer":
                return _number(facets, name == "integer")
        return Boolean() if name == "boolean" else Null()

    def _array(self, facets: list[Json]) -> Node:
        prefix = []
        for index in range(max(map(len, _all(facets, "prefixItems")), default=0)):
            parts = [
                f["prefixItems"][index] if index < len(f.get("prefixItems", ())) else f.get("items") for f in facets
            ]
            prefix.append(self.node([part for part in parts if part]))
        return Array(
            tuple(prefix),
            self.node(_all(facets, "items")),
            max(_all(facets, "minItems"), default=0),
            min(_all(facets, "maxItems"), default=None),
            any(_all(facets, "uniqueItems")),
        )

    def _object(self, facets: list[Json]) -> Node:
        required = dict.fromkeys(name for names in _all(facets, "required") for name in names)
        key_facets = [self._target(schema) for schema in _all(facets, "propertyNames")]
        listed = _all(key_facets, "enum") + [[key] for key in _all(key_facets, "const")]
        declared = [name for members in _all(facets, "properties") for name in members]
        declared += [key for keys in listed[:1] for key in keys if isinstance(key, str)]
        names = dict.fromkeys([*declared, *required, *_conditional_names(facets)])
        members = tuple(
            Property(name, self.node([part for facet in facets for part in _applying(facet, name)]), name in required)
            for name in names
        )
        node = Object(
            members,
            min_properties=max(_all(facets, "minProperties"), default=0),
            max_properties=min(_all(facets, "maxProperties"), default=None),
        )
        others = _all(facets, "additionalProperties")
        patterned = {source: part for parts in _all(facets, "patternProperties") for source, part in parts.items()}
        no_arguments = bool(_all(facets, "properties")) and not others and not patterned
        if listed or ((declared or no_arguments) and node.min_properties <= len(members)):
            return node
        node.keys = _string(key_facets)
        options = [self.node([part]) for part in patterned.values()]
        if patterned and (not others or {"not": {}} in others):
            if len(patterned) == 1:
                node.keys.patterns += tuple(patterned)
        else:
            options.append(self.node(others))
        node.values = _union(options)
        return node

    def _target(self, schema: Json) -> Json:
        while "$ref" in schema:
            schema = self._targets[schema["$ref"].removeprefix(DEFS)]
        return schema


def _all(facets: Sequence[Json], keyword: str) -> list[Any]:
    return [facet[keyword] for facet in facets if keyword in facet]


def _notes(schemas: list[Json]) -> Json:
    """The outermost description and default."""
    return {keyword: schema[keyword] for schema in reversed(schemas) for keyword in _NOTES if keyword in schema}


def _union(options: list[Node]) -> Node:
    return Union(tuple(options)) if len(options) > 1 else options[0] if options else Never()


def _choice(lists: list[list[Any]], types: list[str]) -> Node:
    values = {identity(value): value for value in lists[0]}
    for other in lists[1:]:
        allowed = set(map(identity, other))
        values = {key: value for key, value in values.items() if key in allowed}
    kept = tuple(
        value
        for value in values.values()
        if (_VALUE_TYPES.get(type(value)) or ("integer" if value == int(value) else "number")) in types
    )
    return Choice(kept) if kept else Never()


def _string(facets: list[Json]) -> String:
    return String(
        max(_all(facets, "minLength"), default=0),
        min(_all(facets, "maxLength"), default=None),
        tuple(dict.fromkeys(_all(facets, "pattern"))),
        next(iter(_all(facets, "format")), None),
    )


def _number(facets: list[Json], integer: bool) -> Number:
    # Each bound is paired with a flag that sorts the exclusive one as the tighter.
    lows = [(it, False) for it in _all(facets, "minimum")] + [(it, True) for it in _all(facets, "exclusiveMinimum")]
    highs = [(it, True) for it in _all(facets, "maximum")] + [(it, False) for it in _all(facets, "exclusiveMaximum")]
    low, above = max(lows, default=(None, False))
    high, up_to = min(highs, default=(None, True))
    step = next(iter(_all(facets, "multipleOf")), None)
    if not integer:
        return Number(False, low, high, above, not up_to, step)
    if low is not None:
        low = math.floor(low) + 1 if above else math.ceil(low)
    if high is not None:
        high = math.floor(high) if up_to else math.ceil(high) - 1
    return Number(True, low, high, multiple_of=step)


def _applying(facet: Json, name: str) -> list[Json]:
    """The schemas that `facet` applies to the property `name`."""
    parts = [facet["properties"][name]] if name in facet.get("properties", ()) else []
    if "patternProperties" in facet:
        from .matcher import matches

        parts += [part for source, part in facet["patternProperties"].items() if matches(source, name)]
    return parts or _all([facet], "additionalProperties")


def _conditional_names(facets: list[Json]) -> list[str]:
    """Names that only a condition mentions. A model that could not write them could never meet the condition."""
    names = [name for rules in _all(facets, "dependentRequired") for needed in rules.values() for name in needed]
    branches = _all(facets, "then") + _all(facets, "else")
    branches += [branch for rules in _all(facets, "dependentSchemas") for branch in rules.values()]
    return names + [name for it in branches for name in (*it.get("properties", ()), *it.get("required", ()))]

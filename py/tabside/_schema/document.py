"""Checks a schema and respells it, with the same meaning, in the one dialect that the rest of the package reads.

That dialect is 2020-12 with every subschema a dict, and every reference of the form `#/$defs/NAME`.
The keywords are checked here by table because `jsonschema`'s metaschema check takes milliseconds for each schema.
"""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from .json_text import MAX_DEPTH, brief, to_json

Json = dict[str, Any]

MAX_CHARACTERS = 500_000
MAX_VALUES = 50_000
MAX_REFERENCE_CHAIN = 32
DEFS = "#/$defs/"
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


class SchemaError(Exception):
    """`compile_schema` adds the name of the schema."""

    def __init__(self, message: str, place: str | None = None, code: str = "INVALID_SCHEMA") -> None:
        super().__init__(message if place is None else f"at #{place}: {message}")
        self.code = code


def too_large(message: str) -> SchemaError:
    return SchemaError(message, code="LIMIT_EXCEEDED")


@dataclass(frozen=True)
class Document:
    root: Json
    definitions: dict[str, Json]
    """By name, which is what follows `DEFS` in a reference."""


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _is_count(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value == int(value)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _is_types(value: Any) -> bool:
    return value in TYPES or (isinstance(value, list) and bool(value) and all(name in TYPES for name in value))


_COUNTS = [f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")]
_PLAIN: dict[str, tuple[Callable[[Any], bool], str]] = {
    "type": (_is_types, f"one of {', '.join(TYPES)}, or a list of them"),
    "enum": (lambda value: isinstance(value, list), "a list"),
    "const": (lambda value: True, "any value"),
    "default": (lambda value: True, "any value"),
    "required": (_is_names, "a list of property names"),
    "dependentRequired": (lambda value: isinstance(value, dict) and all(map(_is_names, value.values())), "name lists"),
    "uniqueItems": (lambda value: isinstance(value, bool), "true or false"),
    "multipleOf": (lambda value: _is_number(value) and value > 0, "a number above 0"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), (_is_number, "a number")),
    **dict.fromkeys(_COUNTS, (_is_count, "a whole number, 0 or more")),
    **dict.fromkeys(
        ("$ref", "$id", "$anchor", "pattern", "format"), (lambda value: isinstance(value, str), "a string")
    ),
}
_ONE = {
    *("items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_MAPS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}


def schema_text(schema: Any) -> str:
    """The schema as JSON. It is measured first, a level at a time, so that refusing a huge one costs little."""
    level, values, characters = [schema], 1, 0
    has_endless_default = False
    for _ in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                characters += len(value)
            elif isinstance(value, (dict, list, tuple)):
                values += len(value)
                if values > MAX_VALUES:
                    raise too_large(f"it holds more than {MAX_VALUES:,} values, or contains itself")
                below += value
                if isinstance(value, dict):
                    below += value.values()
                    has_endless_default = has_endless_default or _is_endless(value.get("default"))
        if characters > MAX_CHARACTERS:
            raise too_large(f"its keys and strings hold more than {MAX_CHARACTERS:,} characters")
        if not below:
            break
        level = below
    else:
        raise too_large(f"it nests more than {MAX_DEPTH} deep, or contains itself (use $ref for recursion)")
    try:
        text = to_json(_without_endless_defaults(schema) if has_endless_default else schema)
        text.encode()
    except (TypeError, ValueError) as error:
        raise SchemaError(f"it is not JSON ({error})") from error
    return text


def _is_endless(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _without_endless_defaults(value: Any) -> Any:
    """Pydantic emits a default of infinity or NaN as it is. JSON has neither, and a default constrains nothing."""
    if isinstance(value, dict):
        kept = (pair for pair in value.items() if not (pair[0] == "default" and _is_endless(pair[1])))
        return {key: _without_endless_defaults(item) for key, item in kept}
    return list(map(_without_endless_defaults, value)) if isinstance(value, (list, tuple)) else value


def unique_name(wanted: str, taken: set[str]) -> str:
    """Takes a name like `wanted` that needs no escaping in a reference or a signature."""
    stem = re.sub(r"\W+", "_", wanted.replace("__schema", "Type"), flags=re.ASCII).strip("_")[:60] or "Type"
    name, number = stem, 1
    while name in taken:
        number = number + 1 if number < 9 else max(number + 1, len(taken))
        name = f"{stem}{number}"
    taken.add(name)
    return name


def read_document(schema: Any, taken: set[str]) -> Document:
    """Reads plain JSON data. Definitions get names outside `taken`, which are added to it."""
    reader = _Reader(schema)
    root = reader.read(schema, "", "")
    names: dict[int, str] = {}
    definitions: dict[str, Json] = {}
    for holder, place, base in reader.references:  # Reading a target can lengthen this list.
        target, wanted = reader.find(holder["$ref"], place, base)
        if id(target) not in names:
            names[id(target)] = unique_name(wanted, taken)
            definitions[names[id(target)]] = target
        holder["$ref"] = DEFS + names[id(target)]
    if {"unevaluatedProperties", "patternProperties"} <= reader.keywords:
        # jsonschema would match those patterns with Python's own engine, which can backtrack without end.
        raise SchemaError("unevaluatedProperties cannot be used with patternProperties; use additionalProperties")
    _refuse_loops(definitions)
    return Document(root, definitions)


class _Reader:
    def __init__(self, schema: Any) -> None:
        self.references: list[tuple[Json, str, str]] = []
        self.keywords: set[str] = set()
        self._addresses: dict[str, tuple[Any, str]] = {"": (schema, "")}
        self._done: dict[int, Json] = {}

    def read(self, schema: Any, place: str, base: str) -> Json:
        if isinstance(schema, bool):
            return {} if schema else {"not": {}}
        if not isinstance(schema, dict):
            raise SchemaError(f"a schema must be an object or a boolean, not {brief(schema)}", place)
        if id(schema) in self._done:
            return self._done[id(schema)]
        result = self._done[id(schema)] = {}
        self.keywords.update(schema)
        base = self._register(schema, place, base)
        for keyword, written, value in _modern_keywords(schema):
            here = f"{place}/{written}"
            if keyword in _PLAIN:
                result[keyword] = _checked(keyword, value, here)
            elif keyword in _ONE:
                result[keyword] = self.read(value, here, base)
            elif keyword in _LISTS:
                if not isinstance(value, list) or not (value or keyword == "prefixItems"):
                    raise SchemaError(f"must be a list of one schema or more, not {brief(value)}", here)
                result[keyword] = [self.read(item, f"{here}/{index}", base) for index, item in enumerate(value)]
            elif keyword in _MAPS:
                if not isinstance(value, dict):
                    raise SchemaError(f"must be an object of schemas, not {brief(value)}", here)
                result[keyword] = {name: self.read(item, f"{here}/{name}", base) for name, item in value.items()}
            elif keyword == "description" and isinstance(value, str):
                result[keyword] = value
            elif keyword in ("$dynamicRef", "$recursiveRef"):
                raise SchemaError("dynamic references are not supported; use $ref", here)
        for source in result.get("patternProperties", ()):
            _checked("pattern", source, f"{place}/patternProperties")
        for keyword in ("$id", "$anchor", "$defs", "definitions"):
            result.pop(keyword, None)
        if "$ref" in result:
            self.references.append((result, f"{place}/$ref", base))
        return result

    def _register(self, schema: Json, place: str, base: str) -> str:
        """Notes the addresses that the schema gives itself, and returns the base of the references inside it."""
        if isinstance(schema.get("$id"), str):
            base, anchor = _address(base, schema["$id"], f"{place}/$id")
            self._addresses.setdefault(f"{base}#{anchor}" if anchor else base, (schema, place))
        if isinstance(schema.get("$anchor"), str):
            self._addresses.setdefault(f"{base}#{schema['$anchor']}", (schema, place))
        return base

    def find(self, reference: str, place: str, base: str) -> tuple[Json, str]:
        """The schema that a reference points to, and a name for it."""
        base, fragment = _address(base, reference, place)
        if base not in self._addresses:
            raise SchemaError(
                f"{brief(reference, 200)} is outside the schema and is never fetched; put it in $defs", place
            )
        steps = [step.replace("~1", "/").replace("~0", "~") for step in fragment.split("/")]
        try:
            target, found_at = self._addresses[f"{base}#{steps[0]}" if steps[0] else base]
            for step in steps[1:]:
                target = target[int(step) if isinstance(target, list) and step.isdigit() else step]
        except (LookupError, TypeError, ValueError):
            raise SchemaError(f"{brief(reference, 200)} points to nothing", place) from None
        return self.read(target, "/".join([found_at, *steps[1:]]), base), steps[-1] or "Root"


def _address(base: str, reference: str, place: str) -> tuple[str, str]:
    if reference.startswith("#"):
        return base, unquote(reference[1:])
    try:
        url, fragment = urldefrag(urljoin(base, reference))
    except ValueError as error:
        raise SchemaError(f"{brief(reference)} is not an address", place) from error
    return url, unquote(fragment)


def _modern_keywords(schema: Json) -> Iterator[tuple[str, str, Any]]:
    """Each keyword in its 2020-12 spelling, then as it was written, then its value."""
    old_tuple = isinstance(schema.get("items"), list)
    for keyword, value in schema.items():
        if keyword == "items" and old_tuple:
            yield "prefixItems", keyword, value
        elif keyword == "additionalItems":
            if old_tuple:
                yield "items", keyword, value
        elif keyword == "dependencies" and isinstance(value, dict):
            yield "dependentRequired", keyword, {name: it for name, it in value.items() if isinstance(it, list)}
            yield "dependentSchemas", keyword, {name: it for name, it in value.items() if not isinstance(it, list)}
        else:
            yield keyword, keyword, value


def _checked(keyword: str, value: Any, place: str) -> Any:
    accepts, expected = _PLAIN[keyword]
    if not accepts(value):
        raise SchemaError(f"must be {expected}, not {brief(value)}", place)
    if keyword == "pattern":
        from .pattern import PatternError, parse_pattern

        try:
            parse_pattern(value)
        except PatternError as error:
            raise SchemaError(f"the pattern {brief(value)} {error}", place, error.code) from error
    return int(value) if keyword in _COUNTS else value


def _references_in_place(schema: Json) -> Iterator[str]:
    """The definitions that apply to the same value as `schema` does."""
    if "$ref" in schema:
        yield schema["$ref"].removeprefix(DEFS)
    parts = [schema[keyword] for keyword in ("not", "if", "then", "else") if keyword in schema]
    parts += [part for keyword in ("allOf", "anyOf", "oneOf") for part in schema.get(keyword, ())]
    for part in (*parts, *schema.get("dependentSchemas", {}).values()):
        yield from _references_in_place(part)


def _refuse_loops(definitions: dict[str, Json]) -> None:
    graph = {name: list(_references_in_place(schema)) for name, schema in definitions.items()}
    lengths: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            lengths[name] = 1 + max((lengths[other] for other in graph[name]), default=0)
    except CycleError as error:
        loop = " -> ".join(error.args[1][::-1][:10])
        raise SchemaError(f"the $ref loop {loop} never reaches a property or an item") from None
    if max(lengths.values(), default=0) > MAX_REFERENCE_CHAIN:
        raise too_large(f"more than {MAX_REFERENCE_CHAIN} references lead straight to one another")

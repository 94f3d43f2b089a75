"""Type hints as schemas: each gives a JSON Schema, and a function from a valid value to an instance."""

from __future__ import annotations

import dataclasses
import enum
import sys
import types
import typing
from collections import abc
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin
from uuid import UUID

from .._checks import show
from .._errors import TabsideError
from .._schema import compile_schema
from . import pydantic_types

Json = dict[str, Any]
Convert = Callable[[Any], Any]

MISSING: Any = dataclasses.MISSING


class Shape(NamedTuple):
    schema: Json
    convert: Convert = lambda value: value


class Field(NamedTuple):
    hint: Any
    required: bool = True
    default: Any = MISSING
    description: str = ""


def _to_int(value: float) -> int:
    if isinstance(value, float) and abs(value) >= 2**53:
        raise ValueError(f"{value} is not exact. Write the integer in digits alone")
    return int(value)


def _to_float(value: float) -> float:
    """An integer that no float equals stays as it is."""
    return float(value) if abs(value) <= sys.float_info.max and float(value) == value else value


def _formatted(name: str, parse: Convert) -> Shape:
    return Shape({"type": "string", "format": name}, parse)


_SCALARS: dict[Any, Shape] = {
    Any: Shape({}),
    object: Shape({}),
    None: Shape({"type": "null"}),
    type(None): Shape({"type": "null"}),
    str: Shape({"type": "string"}),
    bool: Shape({"type": "boolean"}),
    int: Shape({"type": "integer"}, _to_int),
    float: Shape({"type": "number"}, _to_float),
    Decimal: Shape({"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$"}, Decimal),
    date: _formatted("date", date.fromisoformat),
    time: _formatted("time", time.fromisoformat),
    datetime: _formatted("date-time", datetime.fromisoformat),
    UUID: _formatted("uuid", UUID),
}
_COLLECTIONS: dict[Any, Convert] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    frozenset: frozenset,
    tuple: tuple,
}


def read_schema(given: Any, where: str) -> Shape:
    """`given` is a JSON Schema, which is left as it is, or a type."""
    if isinstance(given, (Mapping, bool)):
        return Shape(given)  # type: ignore[arg-type]
    reader = Reader(where)
    return reader.finish(reader.read(given, ""))


class Reader:
    """Writes types out in place. Only one that contains itself gets a definition."""

    def __init__(self, where: str) -> None:
        self._where = where
        self._definitions: Json = {}
        self._open: dict[Any, str | None] = {}
        """The named types being read, each with its definition's name once it has met itself."""
        self._done: dict[Any, Shape] = {}

    def finish(self, root: Shape) -> Shape:
        schema = root.schema
        if list(schema) == ["$ref"]:
            schema = self._definitions[schema["$ref"].rpartition("/")[2]]
        return Shape(schema | {"$defs": self._definitions} if self._definitions else schema, root.convert)

    def refuse(self, path: str, problem: str) -> TabsideError:
        place = f" at '{path.lstrip('.')}'" if path else ""
        return TabsideError("INVALID_SCHEMA", f"The schema of {self._where} cannot be used{place}: {problem}.")

    def hints(self, owner: Any, path: str) -> dict[str, Any]:
        own = {owner.__name__: owner, **vars(owner)} if isinstance(owner, type) and "<locals>" in str(owner) else None
        try:
            return typing.get_type_hints(owner, localns=own, include_extras=True)
        except NameError as error:
            raise self.refuse(path, f"{error}. Define the types that it names at the top of a module") from None

    def read(self, hint: Any, path: str) -> Shape:
        origin, arguments = get_origin(hint) or hint, get_args(hint)
        if pydantic_types.is_pydantic(hint):
            return Shape(*pydantic_types.read(hint, self._definitions, lambda problem: self.refuse(path, problem)))
        if origin is Annotated:
            return self._annotated(self.read(arguments[0], path), arguments[1:])
        if origin is Literal:
            return self._choices(arguments, path)
        if origin in (typing.Union, types.UnionType):
            return self._union([self.read(member, path) for member in arguments])
        if origin in (typing.Required, typing.NotRequired, typing.Final) or _is_named(origin, "ReadOnly"):
            return self.read(arguments[0], path)
        if isinstance(hint, typing.NewType):
            return self.read(hint.__supertype__, path)
        if isinstance(hint, dataclasses.InitVar):
            return self.read(hint.type, path)
        if _is_named(type(hint), "TypeAliasType"):
            return self._named(hint, lambda: self.read(hint.__value__, path))
        if hint is None or isinstance(origin, type):
            return self._class(hint, origin, arguments, path)
        raise self.refuse(path, f"{show(hint)} is neither a JSON Schema nor a type with a JSON form")

    def record(self, fields: Mapping[str, Field], path: str, build: Callable[..., Any] = dict) -> Shape:
        shapes = {name: self.read(field.hint, f"{path}.{name}") for name, field in fields.items()}
        schema = {
            "type": "object",
            "properties": {name: _notes(field) | shapes[name].schema for name, field in fields.items()},
            "required": [name for name, field in fields.items() if field.required],
            "additionalProperties": False,
        }
        return Shape(schema, lambda value: build(**{name: shapes[name].convert(item) for name, item in value.items()}))

    def _class(self, hint: Any, origin: Any, arguments: tuple[Any, ...], path: str) -> Shape:
        if origin in _SCALARS:
            return _SCALARS[origin]
        if origin is tuple and arguments and arguments[-1] is not ...:
            return _tuple([self.read(item, f"{path}[{index}]") for index, item in enumerate(arguments)])
        if origin in _COLLECTIONS:
            build, item = _COLLECTIONS[origin], self.read(arguments[0] if arguments else Any, f"{path}[]")
            unique = {"uniqueItems": True} if build in (set, frozenset) else {}
            return Shape(
                {"type": "array", "items": item.schema, **unique}, lambda value: build(map(item.convert, value))
            )
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return self._mapping(*(self.read(part, f"{path}[]") for part in arguments or (str, Any)), path=path)
        if issubclass(origin, enum.Enum):
            return self._choices(tuple(origin), path)
        if not arguments and (fields := self._fields(origin, path)) is not None:
            return self._named(origin, lambda: self.record(fields, path, origin))
        supported = "Use a dataclass, TypedDict, NamedTuple, Enum or Pydantic model that is not generic"
        raise self.refuse(path, f"{origin.__name__} has no JSON form. {supported}")

    def _fields(self, cls: Any, path: str) -> dict[str, Field] | None:
        if dataclasses.is_dataclass(cls):
            hints = self.hints(cls, path)
            return {
                name: Field(
                    hints[name],
                    field.default is MISSING and field.default_factory is MISSING,
                    field.default,
                    field.metadata.get("description", ""),
                )
                for name, field in cls.__dataclass_fields__.items()
                if field.init and (get_origin(hints[name]) or hints[name]) is not typing.ClassVar
            }
        if issubclass(cls, dict) and hasattr(cls, "__required_keys__"):
            # With postponed annotations, the class itself cannot see which keys are marked.
            marks = {typing.Required: True, typing.NotRequired: False}
            hints = self.hints(cls, path)
            return {
                name: Field(hint, marks.get(get_origin(hint), name in cls.__required_keys__))
                for name, hint in hints.items()
            }
        if issubclass(cls, tuple) and hasattr(cls, "_field_defaults"):
            hints, defaults = self.hints(cls, path), cls._field_defaults
            return {
                name: Field(hints.get(name, Any), name not in defaults, defaults.get(name, MISSING))
                for name in cls._fields
            }
        return None

    def _named(self, key: Any, read: Callable[[], Shape]) -> Shape:
        if key in self._open:
            name = self._open[key] = self._open[key] or self._reserve(key.__name__)
            return Shape({"$ref": f"#/$defs/{name}"}, lambda value: self._done[key].convert(value))
        if key not in self._done:
            self._open[key] = None
            shape = read()
            if defined := self._open.pop(key):
                self._definitions[defined] = shape.schema
                shape = Shape({"$ref": f"#/$defs/{defined}"}, shape.convert)
            self._done[key] = shape
        return self._done[key]

    def _reserve(self, name: str) -> str:
        while name in self._definitions:
            name += "_"
        self._definitions[name] = {}
        return name

    def _annotated(self, shape: Shape, notes: tuple[Any, ...]) -> Shape:
        """A string describes the value, and a dict adds JSON Schema keywords."""
        schema = dict(shape.schema)
        for note in notes:
            if isinstance(note, (str, dict)):
                schema |= {"description": note} if isinstance(note, str) else note
        return Shape(schema, shape.convert)

    def _choices(self, members: tuple[Any, ...], path: str) -> Shape:
        values = [member.value if isinstance(member, enum.Enum) else member for member in members]
        if not all(value is None or isinstance(value, (str, int, float)) for value in values):
            raise self.refuse(path, "its values must be strings, numbers, booleans or None")
        by_value = {(value, isinstance(value, bool)): member for value, member in zip(values, members, strict=True)}
        kind = {"type": "string"} if all(isinstance(value, str) for value in values) else {}
        return Shape({**kind, "enum": values}, lambda value: by_value[value, isinstance(value, bool)])

    def _mapping(self, key: Shape, item: Shape, *, path: str) -> Shape:
        schema: Json = {"type": "object", "additionalProperties": item.schema}
        if key is _SCALARS[int]:
            key = Shape({"type": "string", "pattern": "^(0|-?[1-9][0-9]*)$"}, int)
        if key.schema.get("type") != "string" and key.schema:
            raise self.refuse(path, "the keys of a dict must be strings or integers")
        if len(key.schema) > 1:
            schema["propertyNames"] = key.schema
        return Shape(schema, lambda value: {key.convert(name): item.convert(part) for name, part in value.items()})

    def _union(self, members: list[Shape]) -> Shape:
        """The first member that the value fits. A number keeps its own type where the union has it."""
        filled = [member for member in members if member.schema != {"type": "null"}]

        def fits(member: Shape, value: Any) -> bool:
            return not compile_schema(self.finish(member).schema, self._where).problems(value)

        def convert(value: Any) -> Any:
            if value is None or (type(value) in (int, float) and any(m is _SCALARS[type(value)] for m in filled)):
                return value
            return next((member for member in filled[:-1] if fits(member, value)), filled[-1]).convert(value)

        return Shape({"anyOf": [member.schema for member in members]}, convert)


def _is_named(value: Any, name: str) -> bool:
    """For forms that Python 3.11 has only through `typing_extensions`."""
    return getattr(value, "__name__", None) == name and value.__module__.startswith("typing")


def _tuple(items: list[Shape]) -> Shape:
    size = {"minItems": len(items), "maxItems": len(items)}
    return Shape(
        {"type": "array", "prefixItems": [item.schema for item in items], **size},
        lambda value: tuple(item.convert(part) for item, part in zip(items, value, strict=True)),
    )


def _notes(field: Field) -> Json:
    default = field.default.value if isinstance(field.default, enum.Enum) else field.default
    finite = isinstance(default, float) and abs(default) <= sys.float_info.max
    notes = {"description": field.description} if field.description else {}
    return notes | {"default": default} if finite or isinstance(default, (str, int)) else notes

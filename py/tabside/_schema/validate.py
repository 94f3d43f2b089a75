"""Validation by `jsonschema`, with the keywords replaced whose stock form would hang, mislead or misjudge.

Patterns get ECMA-262's meaning in bounded time. A reference is checked once for each value, or else recursive unions
would take exponential time. A failed union reports the option that the value was meant to be.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from .document import DEFS, Document, Json
from .formats import FORMATS
from .json_text import brief, identity
from .problem import Problem

MAX_PROBLEMS = 20

_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be greater than {}",
    "exclusiveMaximum": "must be less than {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have {} or more items",
    "maxItems": "must have {} or fewer items",
    "minProperties": "must have {} or more properties",
    "maxProperties": "must have {} or fewer properties",
}
_MISSING, _UNWANTED = "is required", "is not allowed"
_TYPE_NAMES = {"null": "null", "object": "an object", "array": "an array", "integer": "an integer"}


@dataclass(frozen=True)
class _Fault:
    path: tuple[str | int, ...]
    message: str
    expected: tuple[str, ...] = ()
    """For a value of the wrong kind: what would have been right, which unions gather."""
    found: str = ""


_Errors = Iterator[ValidationError]
_run: ContextVar[tuple[Document, dict[tuple[str, int], list[_Fault]]]] = ContextVar("run")


class _UndecidedError(Exception):
    """Raised, not reported, so that `not` cannot turn it into a success."""


def problems(document: Document, value: Any) -> list[Problem]:
    token = _run.set((document, {}))
    try:
        faults = _faults(_Validator({**document.root, "$defs": document.definitions}).iter_errors(value))
    except RecursionError:
        return [Problem((), "is nested too deeply to be checked")]
    except _UndecidedError as error:
        return [Problem((), str(error))]
    finally:
        _run.reset(token)
    return [Problem(fault.path, fault.message) for fault in faults]


def _faults(errors: Iterable[ValidationError]) -> list[_Fault]:
    # Not a generator expression: each frame here is paid again at every level of a recursive value.
    first = list(islice(errors, MAX_PROBLEMS))
    return list(dict.fromkeys(replace(_fault(error), path=tuple(error.path)) for error in first))


def _fault(error: ValidationError) -> _Fault:
    rule: Any = error.validator_value
    if isinstance(rule, _Fault):
        return rule
    match error.validator:
        case "type":
            names = [rule] if isinstance(rule, str) else rule
            return _wrong_kind((), [_TYPE_NAMES.get(name, f"a {name}") for name in names], brief(error.instance))
        case "const":
            return _wrong_kind((), [brief(rule)], brief(error.instance))
        case "enum" if rule:
            return _wrong_kind((), map(brief, rule[:21]), brief(error.instance))
        case "not" | "enum":
            return _Fault((), f"must not match {brief(rule)}" if rule else _UNWANTED)
        case str(keyword) if keyword in _BOUNDS:
            size = len(error.instance) if isinstance(error.instance, (str, list, dict)) else error.instance
            return _Fault((), f"{_BOUNDS[keyword].format(rule)}, not {brief(size)}")
    return _Fault((), f"breaks the rule {error.validator}: {error.message[-200:]}")


def _wrong_kind(path: tuple[str | int, ...], expected: Iterable[str], found: str) -> _Fault:
    kinds = tuple(dict.fromkeys(expected))
    return _Fault(path, f"must be {_listing(kinds)}, not {found}", kinds, found)


def _listing(names: tuple[str, ...]) -> str:
    if len(names) > 20:
        return f"one of {', '.join(names[:20])}, …"
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _error(fault: _Fault) -> ValidationError:
    return ValidationError(fault.message, validator_value=fault, path=fault.path)


def _reference(validator: Any, reference: str, value: Any, schema: Json) -> _Errors:
    document, known = _run.get()
    key = (reference, id(value))
    if key not in known:
        known[key] = _faults(validator.descend(value, document.definitions[reference.removeprefix(DEFS)]))
    return map(_error, known[key])


def _any_of(validator: Any, options: list[Json], value: Any, schema: Json) -> _Errors:
    failures = []
    for option in options:
        failures.append(_faults(validator.descend(value, option)))
        if not failures[-1]:
            return iter(())
    return map(_error, _likeliest(failures, value))


def _one_of(validator: Any, options: list[Json], value: Any, schema: Json) -> _Errors:
    results = [_faults(validator.descend(value, option)) for option in options]
    if results.count([]) > 1:
        return iter([_error(_Fault((), "matches more than one option of oneOf"))])
    return iter(()) if [] in results else map(_error, _likeliest(results, value))


def _likeliest(failures: list[list[_Fault]], value: Any) -> list[_Fault]:
    """The faults of the option that the value was meant to be, or one fault that lists the options."""

    def kinds(faults: list[_Fault], depth: int) -> list[_Fault]:
        return [fault for fault in faults if fault.expected and len(fault.path) == depth]

    def gathered(faults: list[_Fault]) -> list[_Fault]:
        return [_wrong_kind(faults[0].path, (kind for fault in faults for kind in fault.expected), faults[0].found)]

    def keys(faults: list[_Fault], message: str) -> list[str | int]:
        return [fault.path[0] for fault in faults if fault.message == message and len(fault.path) == 1]

    def tags(faults: list[_Fault]) -> list[_Fault]:
        """Wrong values where the option names the very values, as a discriminator does."""
        return [fault for fault in kinds(faults, 1) if not fault.expected[0].startswith(("a ", "an "))]

    fitting = [faults for faults in failures if not kinds(faults, 0)]
    if not fitting:
        return gathered([kinds(faults, 0)[-1] for faults in failures])
    if len(fitting) > 1:
        for tag in tags(fitting[0]):
            same = [[fault for fault in tags(faults) if fault.path == tag.path] for faults in fitting]
            if all(same) and len({faults[0].expected for faults in same}) > 1:
                return gathered([faults[0] for faults in same])
        if all(len(keys(faults, _MISSING)) == 1 and len(keys(faults, _UNWANTED)) == len(value) for faults in fitting):
            wanted = tuple(dict.fromkeys(brief(keys(faults, _MISSING)[0]) for faults in fitting))
            return [_Fault((), f"must have the key {_listing(wanted)}, not {brief(list(value))}")]
    return min(fitting, key=lambda it: (len(tags(it)), len(keys(it, _MISSING) + keys(it, _UNWANTED)), len(it)))


def _matches(source: str, text: str) -> bool:
    from .matcher import matches

    result = matches(source, text)
    if result is None:
        raise _UndecidedError(f"holds {brief(text)}, which takes too long to check against the pattern {source[:200]}")
    return result


def _pattern(validator: Any, source: str, value: Any, schema: Json) -> _Errors:
    if isinstance(value, str) and not _matches(source, value):
        rule = (
            f"be a valid {schema['format']}" if schema.get("format") in FORMATS else f"match the pattern {source[:200]}"
        )
        yield _error(_Fault((), f"must {rule}, not {brief(value)}"))


def _format(validator: Any, name: str, value: Any, schema: Json) -> _Errors:
    if name in FORMATS:
        yield from _pattern(validator, FORMATS[name], value, schema)


def _pattern_properties(validator: Any, patterns: Json, value: Any, schema: Json) -> _Errors:
    if isinstance(value, dict):
        for source, part in patterns.items():
            for key in value:
                if _matches(source, key):
                    yield from validator.descend(value[key], part, path=key)


def _additional_properties(validator: Any, part: Json, value: Any, schema: Json) -> _Errors:
    if isinstance(value, dict):
        declared, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
        for key in value:
            if key not in declared and not any(_matches(source, key) for source in patterns):
                yield from validator.descend(value[key], part, path=key)


def _property_names(validator: Any, part: Json, value: Any, schema: Json) -> _Errors:
    if isinstance(value, dict):
        for key in value:
            for fault in _faults(validator.descend(key, part)):
                yield _error(_Fault((key,), f"is a key that {fault.message}"))


def _required(validator: Any, names: list[str], value: Any, schema: Json) -> _Errors:
    if isinstance(value, dict):
        yield from (_error(_Fault((name,), _MISSING)) for name in names if name not in value)


def _multiple_of(validator: Any, step: float, value: Any, schema: Json) -> _Errors:
    # In decimal, as written: in binary 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield _error(_Fault((), f"must be a multiple of {step}, not {brief(value)}"))


def _unique_items(validator: Any, unique: bool, value: Any, schema: Json) -> _Errors:
    if unique and isinstance(value, list):
        first: dict[Any, int] = {}
        for index, item in enumerate(value):
            if (earlier := first.setdefault(identity(item), index)) != index:
                yield _error(_Fault((index,), f"repeats item {earlier}, and the items must differ"))


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "$ref": _reference,
        "anyOf": _any_of,
        "oneOf": _one_of,
        "pattern": _pattern,
        "format": _format,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "propertyNames": _property_names,
        "required": _required,
        "multipleOf": _multiple_of,
        "uniqueItems": _unique_items,
    },
)

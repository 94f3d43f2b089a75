"""Reading records of options. Every refusal names the option as its caller spells it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._errors import TabsideError

Spell = Callable[[str], str]


class Check(NamedTuple):
    accepts: Callable[[Any], bool]
    expected: str


def integer(low: int, high: float = math.inf) -> Check:
    return Check(lambda value: type(value) is int and low <= value <= high, f"an integer {_span(low, high)}")


def number(low: float, high: float = math.inf) -> Check:
    def accepts(value: Any) -> bool:
        return (
            isinstance(value, (int, float)) and type(value) is not bool and low <= value <= high and value != math.inf
        )

    return Check(accepts, f"a number {_span(low, high)}")


def instance(kind: type | tuple[type, ...], expected: str) -> Check:
    return Check(lambda value: isinstance(value, kind), expected)


def list_of(kind: type, expected: str) -> Check:
    """Empty items are refused too."""

    def accepts(value: Any) -> bool:
        return isinstance(value, (list, tuple)) and all(isinstance(item, kind) and item for item in value)

    return Check(accepts, expected)


def one_of(*choices: str) -> Check:
    return Check(lambda value: isinstance(value, str) and value in choices, " or ".join(map(repr, choices)))


def _span(low: float, high: float) -> str:
    return f"of at least {low}" if high == math.inf else f"from {low} to {high}"


ANY = Check(lambda _: True, "anything")
BOOLEAN = instance(bool, "true or false")
TEXT = instance(str, "a string")
RECORD = instance(Mapping, "an object")
FUNCTION = Check(callable, "a function")


def read_record(given: Any, checks: Mapping[str, Check], spell: Spell = str, where: str = "") -> dict[str, Any]:
    """The options that were given, under their Python names. None stands for absent."""
    if not isinstance(given, Mapping):
        raise TabsideError("INVALID_OPTION", f"{where or 'The options'} must be an object, not {show(given)}.")
    names = {spell(name): name for name in checks}
    path = f"{where}." if where else ""
    options = {}
    for key, value in given.items():
        if key not in names:
            from difflib import get_close_matches

            key = str(key)[:100]
            hint = "".join(f" Did you mean '{close}'?" for close in get_close_matches(key, names, n=1))
            raise TabsideError("UNKNOWN_OPTION", f"Unknown option '{path}{key}'.{hint}", {"option": key})
        if value is not None:
            check = checks[names[key]]
            if not check.accepts(value):
                message = f"'{path}{key}' must be {check.expected}, not {show(value)}."
                raise TabsideError("INVALID_OPTION", message, {"option": key})
            options[names[key]] = value
    return options


def show(value: Any) -> str:
    """A short form of any value, for an error message."""
    import reprlib

    return reprlib.repr(value)

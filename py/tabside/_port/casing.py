"""One vocabulary in two spellings: snake_case in Python, camelCase in JavaScript.

Only tabside's own keys and tags are respelt. What users and models wrote is passed through untouched.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from .._errors import TabsideError

_TAGS = frozenset({"type", "status", "stop_reason", "stopReason", "reason"})
_UNTOUCHED = frozenset(
    {"arguments", "output", "value", "patches", "schema", "parameters", "metadata", "settings", "source", "details"}
)


@lru_cache(maxsize=1024)
def camel(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name)


@lru_cache(maxsize=1024)
def snake(name: str) -> str:
    return re.sub(r"[A-Z]", lambda match: "_" + match[0].lower(), name)


def to_js(value: Any) -> Any:
    """Records and dataclasses, as JavaScript spells them."""
    return _respell(value, camel)


def from_js(value: Any) -> Any:
    return _respell(value, snake)


def _respell(value: Any, spell: Callable[[str], str]) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [_respell(item, spell) for item in value]
    if isinstance(value, BaseException):
        return error_to_wire(value)
    if not isinstance(value, Mapping):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    record = {}
    for key, item in value.items():
        if key in _TAGS and isinstance(item, str):
            record[spell(key)] = spell(item)
        else:
            record[spell(key)] = item if key in _UNTOUCHED else _respell(item, spell)
    return record


def error_to_wire(error: BaseException) -> dict[str, Any]:
    if not isinstance(error, TabsideError):
        import traceback

        trace = "".join(traceback.format_exception(error))
        return {"code": "INTERNAL_ERROR", "name": type(error).__name__, "message": str(error), "trace": trace}
    if isinstance(error, _RemoteError):
        return error.wire
    wire = {"code": error.code, "message": error.message, "details": dict(error.details)}
    if partial := getattr(error, "partial_result", None):
        wire["details"] = {**error.details, "partialResult": to_js(partial)}
    return wire | {"cause": error_to_wire(error.__cause__)} if error.__cause__ else wire


class _RemoteError(TabsideError):
    """An error from the other side, which goes back there as it came."""

    def __init__(self, wire: dict[str, Any]) -> None:
        super().__init__(wire["code"], wire["message"], wire.get("details"))
        self.wire = wire


def error_from_wire(wire: dict[str, Any]) -> TabsideError:
    error = _RemoteError(wire)
    if "cause" in wire:
        error.__cause__ = error_from_wire(wire["cause"])
    return error

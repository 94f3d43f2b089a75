"""JSON values as users hand them over: checked, copied, and never converted by guesswork."""

from __future__ import annotations

import json
import json.scanner
import math
from types import MappingProxyType
from typing import Any

from . import _limits
from ._errors import TabsideError

to_text = json.JSONEncoder(ensure_ascii=False).encode


def _finite(token: str) -> float:
    if not math.isfinite(value := float(token)):
        raise ValueError(f"{token[:20]} is not a finite number")
    return value


def from_text(text: str) -> Any:
    """A document from outside. Raises ValueError.

    The usual scanner recurses on the native stack, whose overflow is fatal in WebAssembly.
    """
    decoder: Any = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def copy_json(value: Any, where: str, max_characters: int = _limits.VALUE_CHARACTERS) -> Any:
    """A deep copy of `value`. Anything that JSON cannot hold exactly is an error that names its place."""
    items = characters = 0
    path: list[str | int] = []

    def refuse(what: str) -> TabsideError:
        place = "".join(f"[{step!r}]" for step in path)
        return TabsideError("INVALID_VALUE", f"{where}{place} is not JSON: it is {what}.")

    def child(step: str | int, item: Any) -> Any:
        path.append(step)
        copied = visit(item)
        path.pop()
        return copied

    def visit(item: Any) -> Any:
        nonlocal items, characters
        if isinstance(item, str):
            characters += len(item)
            return item
        if item is None or isinstance(item, int):
            return item
        if isinstance(item, float):
            if not math.isfinite(item):
                raise refuse(repr(item))
            return item
        if not isinstance(item, (list, dict)):
            raise refuse(f"a {type(item).__name__}")
        items += len(item)
        _limits.check_limit(items, _limits.VALUE_ITEMS, f"items in {where}")
        _limits.check_limit(len(path) + 1, _limits.VALUE_DEPTH, f"levels in {where}, which may contain itself")
        if isinstance(item, list):
            return [child(index, member) for index, member in enumerate(item)]
        if not all(isinstance(key, str) for key in item):
            raise refuse("a dict with a key that is not a string")
        characters += sum(map(len, item))
        return {key: child(key, member) for key, member in item.items()}

    copied = visit(value)
    _limits.check_limit(characters, max_characters, f"characters in {where}")
    return copied


def freeze(value: Any) -> Any:
    """A copy that cannot be changed at any depth."""
    if isinstance(value, dict):
        return MappingProxyType({key: freeze(item) for key, item in value.items()})
    return tuple(map(freeze, value)) if isinstance(value, list) else value

"""Strict JSON: the values that Python and JavaScript both hold without loss of meaning."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Hashable
from itertools import accumulate
from typing import Any, NoReturn

SEPARATORS = (", ", ": ")
"""The one layout that grammars write. With no optional whitespace, an engine can append what is forced."""

MAX_DEPTH = 128
MAX_NUMBER_LENGTH = 400
TOO_DEEP = f"arrays and objects nest more than {MAX_DEPTH} deep"
LONE_SURROGATE = "a string holds half of a surrogate pair"

_NOT_BRACKETS = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+', re.DOTALL)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def to_json(value: Any) -> str:
    """`value` in the layout that grammars write."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=SEPARATORS)


def brief(value: Any, limit: int = 60) -> str:
    """`value` as JSON, short enough for a message."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def identity(value: Any) -> Hashable:
    """A key that is equal where JSON Schema calls values equal: 1 is 1.0, and neither is true."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    return (bool, value) if isinstance(value, bool) else value


def _nests_deeper(text: str, depth: int) -> bool:
    """Ask before decoding: the decoder recurses on the native stack, whose overflow is fatal in WebAssembly."""
    if text.count("[") + text.count("{") <= depth:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    return any(level > depth for level in accumulate(steps))


def parse_json(text: str) -> Any:
    """The one value in `text`. Raises ValueError, with a message short enough to show to a model."""
    if _nests_deeper(text, MAX_DEPTH):
        raise ValueError(TOO_DEEP)
    try:
        value = _DECODER.decode(text if text.isascii() else join_surrogates(text))
        if _SURROGATE_ESCAPE.search(text):
            to_json(value).encode()
    except UnicodeError:
        raise ValueError(LONE_SURROGATE) from None
    return value


def join_surrogates(text: str) -> str:
    """Rejoins pairs that JavaScript cut in two. Raises UnicodeError for a half that is left over."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le")


def parse_number(token: str) -> float:
    if len(token) > MAX_NUMBER_LENGTH or math.isinf(float(token)):
        raise ValueError("a number is too large")
    return int(token) if token.lstrip("-").isdigit() else float(token)


def repeated_key(key: str) -> ValueError:
    return ValueError(f"the key {brief(key)} appears twice in one object")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise repeated_key(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return value


_DECODER = json.JSONDecoder(
    parse_float=parse_number, parse_int=parse_number, parse_constant=_refuse_constant, object_pairs_hook=_object
)

"""The part of GBNF that llama.cpp and XGrammar read alike.

`\\x` is never written, because the two disagree on how many digits follow it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

EMPTY = '""'
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')
_NAME = re.compile(r"[a-z][a-z0-9-]*")


def literal(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda found: _escape(found[0]), text) + '"'


def _escape(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return f"\\u{ord(character):04X}"


def character_class(ranges: Iterable[tuple[int, int]], negated: bool = False) -> str:
    """`ranges` must be ASCII."""

    def member(code: int) -> str:
        return chr(code) if chr(code).isalnum() else _escape(chr(code))

    members = (member(low) if low == high else f"{member(low)}-{member(high)}" for low, high in ranges)
    return f"[{'^' * negated}{''.join(members)}]"


def sequence(*parts: str) -> str:
    return " ".join(part for part in parts if part != EMPTY) or EMPTY


def either(options: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(options))
    return distinct[0] if len(distinct) == 1 else f"({' | '.join(distinct)})"


def repeat(expression: str, least: int, most: int | None) -> str:
    """`expression` must not match the empty text: llama.cpp takes that for left recursion."""
    if most == 0 or expression == EMPTY:
        return EMPTY
    if least == most == 1:
        return expression
    counts = str(least) if least == most else f"{least},{most or ''}"
    suffix = {"0,": "*", "1,": "+", "0,1": "?"}.get(counts, f"{{{counts}}}")
    return f"({expression}){suffix}" if " " in expression else expression + suffix


def text_without(marker: str) -> str:
    """A whole grammar for any text but one that holds `marker`, which is ASCII and does not repeat its first letter."""
    rules, first = Rules(), ord(marker[0])
    matched = [rules.reserve() for _ in marker]
    again = f"{literal(marker[0])} {matched[1]}"
    rules.define(matched[0], f"{character_class([(first, first)], negated=True)}* ({again})?")
    for count, code in enumerate(map(ord, marker[1:]), 1):
        other = character_class([(first, first), (code, code)], negated=True)
        further = [f"{literal(chr(code))} {name}" for name in matched[count + 1 : count + 2]]
        rules.define(matched[count], either([again, f"{other} {matched[0]}", *further]) + "?")
    return rules.text(matched[0])


class Rules:
    """Named rules. Equal bodies share one name."""

    def __init__(self) -> None:
        self._bodies: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def name(self, body: str) -> str:
        if _NAME.fullmatch(body):
            return body
        if body not in self._names:
            self._names[body] = self.reserve()
            self.define(self._names[body], body)
        return self._names[body]

    def reserve(self) -> str:
        """A name for a rule whose body will refer to it."""
        name = f"r{len(self._bodies)}"
        self._bodies[name] = EMPTY
        return name

    def define(self, name: str, body: str) -> None:
        self._bodies[name] = body

    def text(self, root: str) -> str:
        return "".join(f"{name} ::= {body}\n" for name, body in {"root": root, **self._bodies}.items())

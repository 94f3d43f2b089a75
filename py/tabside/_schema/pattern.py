"""Parses a `pattern`: ECMA-262 over code points, with the leniency of JavaScript's own literals.

It also takes the spellings that reach schemas from Python: `(?P<name>`, `(?P=name)`, `(?i)`, `\\A`, `\\Z`, `\\z`
and Pydantic's `[[:alpha:]]`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .characters import DIGITS, LINE_ENDS, SPACE, WORD, Characters, complement, merge, unicode_property

MAX_PATTERN_LENGTH = 10_000
MAX_GROUP_DEPTH = 32


class Sequence(NamedTuple):
    parts: tuple[Pattern, ...]


class Options(NamedTuple):
    parts: tuple[Pattern, ...]


class Repeat(NamedTuple):
    body: Pattern
    least: int
    most: int | None


class Edge(NamedTuple):
    """The start or the end of the text."""

    end: bool


class Look(NamedTuple):
    body: Pattern
    behind: bool
    negated: bool


class Capture(NamedTuple):
    """Only in a pattern that has a backreference."""

    body: Pattern
    labels: tuple[str, ...]
    """The group's number, and its name if it has one."""


class Backreference(NamedTuple):
    label: str


Pattern = Characters | Sequence | Options | Repeat | Edge | Look | Capture | Backreference


class PatternError(Exception):
    """The message reads on from the pattern: "has an unclosed group"."""

    def __init__(self, message: str, code: str = "INVALID_SCHEMA") -> None:
        super().__init__(message)
        self.code = code


_CLASSES = {"d": DIGITS, "w": WORD, "s": SPACE}
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "0": 0, "b": 8}
_QUANTIFIER = re.compile(r"(?:([*+?])|\{([0-9]+)(,([0-9]*))?\})\??")
_GROUP = re.compile(r"\?(?:(<?[=!])|P?<([\w$]+)>|([ims]*)(?:-([ims]+))?([:)]))")
_BACKREFERENCE = re.compile(r"\\([1-9][0-9]*)|\\k<([\w$]+)>|\(\?P=(\w+)\)")
_ASSERTION = re.compile(r"[$^]|\\[bBAZz]")
_PAIR = re.compile(r"u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_CODE = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|[ux]\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}")
_CONTROL_LETTER = re.compile(r"c([a-zA-Z])")
_PROPERTY = re.compile(r"([pP])(?:\{([^}]*)\}|([A-Z]))")
_POSIX = {
    "alnum": "09AZaz",
    "alpha": "AZaz",
    "ascii": "\0\x7f",
    "blank": "\t\t  ",
    "cntrl": "\0\x1f\x7f\x7f",
    "digit": "09",
    "graph": "!~",
    "lower": "az",
    "print": " ~",
    "punct": "!/:@[`{~",
    "space": "\t\r  ",
    "upper": "AZ",
    "word": "09AZ__az",
    "xdigit": "09AFaf",
}
"""The first and last character of each range."""
_POSIX_CLASS = re.compile(rf"\[:(\^?)({'|'.join(_POSIX)}):\]")
_RANGE_DASH = re.compile(r"-(?=[^\]])")


@lru_cache(maxsize=512)
def parse_pattern(source: str) -> Pattern:
    if len(source) > MAX_PATTERN_LENGTH:
        raise PatternError(f"is longer than {MAX_PATTERN_LENGTH:,} characters", "LIMIT_EXCEEDED")
    return _Parser(source).parse()


def parts(pattern: Pattern) -> tuple[Pattern, ...]:
    if isinstance(pattern, (Sequence, Options)):
        return pattern.parts
    return (pattern.body,) if isinstance(pattern, (Repeat, Look, Capture)) else ()


def holds(pattern: Pattern, kind: type) -> bool:
    return isinstance(pattern, kind) or any(holds(part, kind) for part in parts(pattern))


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._position = 0
        self._flags: set[str] = set()
        self._groups = 0
        self._labels: set[str] = set()
        self._wanted: set[str] = set()
        self._capturing = bool(_BACKREFERENCE.search(source))

    def parse(self) -> Pattern:
        pattern = self._options(0)
        if self._position < len(self._source):
            raise PatternError("has a ) with no group to close")
        if missing := self._wanted - self._labels:
            raise PatternError(f"refers to the group {min(missing)}, which it does not have")
        return pattern

    def _take(self, expected: re.Pattern[str]) -> re.Match[str] | None:
        if found := expected.match(self._source, self._position):
            self._position = found.end()
        return found

    def _skip(self, text: str) -> bool:
        found = self._source.startswith(text, self._position)
        self._position += found
        return found

    def _next(self) -> str:
        if self._position == len(self._source):
            raise PatternError("ends inside a class or an escape")
        self._position += 1
        return self._source[self._position - 1]

    def _options(self, depth: int) -> Pattern:
        if depth > MAX_GROUP_DEPTH:
            raise PatternError(f"nests groups more than {MAX_GROUP_DEPTH} deep", "LIMIT_EXCEEDED")
        options: list[list[Pattern]] = [[]]
        while self._source[self._position : self._position + 1] not in ("", ")"):
            if self._skip("|"):
                options.append([])
            elif assertion := self._take(_ASSERTION):
                options[-1].append(self._assertion(assertion[0]))
            else:
                options[-1].append(self._quantified(self._atom(depth)))
        sequences = tuple(terms[0] if len(terms) == 1 else Sequence(tuple(terms)) for terms in options)
        return sequences[0] if len(sequences) == 1 else Options(sequences)

    def _assertion(self, text: str) -> Pattern:
        if text in (r"\b", r"\B"):
            word, same = Characters(WORD), text == r"\B"
            return Options(
                tuple(Sequence((Look(word, True, gap), Look(word, False, gap == same))) for gap in (False, True))
            )
        if text in "^$" and "m" in self._flags:
            return Look(Characters(LINE_ENDS, negated=True), behind=text == "^", negated=True)
        return Edge(end=text not in ("^", r"\A"))

    def _quantified(self, atom: Pattern) -> Pattern:
        found = self._take(_QUANTIFIER)
        if not found:
            return atom
        if found[1]:
            return Repeat(atom, int(found[1] == "+"), 1 if found[1] == "?" else None)
        least = int(found[2][:12])
        most = least if not found[3] else int(found[4][:12]) if found[4] else None
        if most is not None and most < least:
            raise PatternError(f"has the counts of {found[0]} out of order")
        return Repeat(atom, least, most)

    def _atom(self, depth: int) -> Pattern:
        if found := self._take(_BACKREFERENCE):
            label = found[1] or found[2] or found[3]
            self._wanted.add(label)
            return Backreference(label)
        if found := self._take(_QUANTIFIER):
            raise PatternError(f"has nothing for {found[0]} to repeat")
        if self._skip("("):
            return self._group(depth)
        if self._skip("["):
            return self._class()
        if self._skip("."):
            return Characters(() if "s" in self._flags else LINE_ENDS, negated=True)
        member = self._member()
        return Characters(((member, member),), any_case="i" in self._flags) if isinstance(member, int) else member

    def _group(self, depth: int) -> Pattern:
        outer = self._flags
        kind = self._take(_GROUP)
        labels: tuple[str, ...] = ()
        if kind is None and self._skip("?"):
            raise PatternError("has a kind of (? group that ECMA-262 lacks")
        if kind is None or kind[2]:
            self._groups += 1
            labels = (str(self._groups), kind[2]) if kind else (str(self._groups),)
            self._labels.update(labels)
        elif kind[5]:
            self._flags = (outer | set(kind[3])) - set(kind[4] or "")
            if kind[5] == ")":
                return Sequence(())
        body = self._options(depth + 1)
        self._flags = outer
        if not self._skip(")"):
            raise PatternError("has an unclosed group")
        if kind and kind[1]:
            return Look(body, behind=kind[1][0] == "<", negated=kind[1][-1] == "!")
        return Capture(body, labels) if labels and self._capturing else body

    def _class(self) -> Characters:
        negated = self._skip("^")
        ranges: list[tuple[int, int]] = []
        tests: list[Callable[[str], bool]] = []
        while not self._skip("]"):
            if posix := self._take(_POSIX_CLASS):
                ends = list(map(ord, _POSIX[posix[2]]))
                named = tuple(zip(ends[::2], ends[1::2], strict=True))
                ranges += complement(named) if posix[1] else named
                continue
            members = [self._member()]
            if self._take(_RANGE_DASH):
                low, high = members[0], self._member()
                if isinstance(low, int) and isinstance(high, int):
                    if high < low:
                        raise PatternError("has a range out of order")
                    ranges.append((low, high))
                else:
                    members += [ord("-"), high]
            for member in members:
                ranges += [(member, member)] if isinstance(member, int) else member.ranges
                tests += () if isinstance(member, int) else member.tests
        return Characters(merge(ranges), tuple(tests), negated, "i" in self._flags)

    def _member(self) -> int | Characters:
        """A code point, or a set that an escape names."""
        if not self._skip("\\"):
            return ord(self._next())
        if found := self._take(_PAIR):
            return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self._take(_CODE):
            return int(found[1] or found[2] or found[3], 16)
        if found := self._take(_CONTROL_LETTER):
            return ord(found[1]) % 32
        if found := self._take(_PROPERTY):
            test = unicode_property(found[2] or found[3] or "")
            if test is None:
                raise PatternError(f"uses \\{found[0][:40]}, a Unicode property that cannot be checked here")
            return Characters((), (test if found[1] == "p" else lambda it: not test(it),))
        letter = self._next()
        if letter in "dwsDWS":
            return Characters(_CLASSES[letter] if letter.islower() else complement(_CLASSES[letter.lower()]))
        return _CONTROLS.get(letter, ord(letter))

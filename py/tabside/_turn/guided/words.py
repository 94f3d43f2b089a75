"""Compares texts by their words. The lists are English, as the guided models are; other words match as written."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

_WORD = re.compile(r"[^\W\d_]+")
_PIECE = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=...)(ing|ed|es|s|e)$")
_NUMBER = re.compile(r"(\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?(?:e-?\d{1,2})?)( ?)(%|[^\W\d_]*)")
_STEM_LENGTH = 6
TOKEN = re.compile(r"\w+(?:[-/.:@]\w+)*")
_CODE = re.compile(
    r"""[A-Za-z].*\d | \d{5} | \d.*[A-Za-z].*\d | \d{3}[a-f]+$ | \w_\w  # digits among letters, or a long run of them
    | [a-z][A-Z].*[a-z][A-Z] | [A-Z]{2}[a-z]{2} | [a-z][A-Z]{2} | [A-Z]{5}  # capitals where no word has them
    | (?:(?![aeiouy])[a-z]){6}  # too many consonants to say""",
    re.VERBOSE,
)

_FILLER = frozenset(
    _WORD.findall("""
    a an the this that these those some any it its i me my we us our you your he she his her they them their there
    of in on at to for from by with as into about up out and or but if then so not no yes
    am is are was were be been do does did have has had can could would should will may
    what which who whom how when where why please hello hi hey thanks thank ok okay bye goodbye
    get find give show tell need want use return returns retrieve given specific specified based
    """)
)
COUNTS = _WORD.findall("zero one two three four five six seven eight nine ten eleven twelve")
_SCALES = {"%": 0.01, "percent": 0.01, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_PREFIXES = {"n": 1e-9, "u": 1e-6, "\u00b5": 1e-6, "\u03bc": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "g": 1e9}


def words(text: str) -> list[str]:
    """In lower case, with identifiers taken apart."""
    return _WORD.findall(_HUMP.sub(" ", text).lower())


def terms(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    found = words(text)
    joined = {first + second for first, second in pairwise(found) if second in ("up", "out")}  # "look up", "lookup"
    return frozenset(_stem(word) for word in joined.union(found) - _FILLER if len(word) > 1)


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _ENDING.sub("", re.sub("ies$", "y", word))[:_STEM_LENGTH]


def is_code(text: str) -> bool:
    """Whether it looks like neither a word nor a quantity."""
    return len(text) <= 80 and TOKEN.fullmatch(text) is not None and _CODE.search(text) is not None


def written_numbers(text: str) -> list[float]:
    """The plain numbers in a text, in digits or spelled out. Whole ones are integers."""
    digits = re.findall(r"(?<![\w.,-])-?\d{1,15}(?:\.\d{1,15})?(?![\w]|[.,]\d)", text)
    spelled = [COUNTS.index(word) for word in words(text) if word in COUNTS]
    return [*(float(number) if "." in number else int(number) for number in digits), *spelled]


def leaves(value: Any, key: str = "") -> list[tuple[str, Any]]:
    """Every scalar in a JSON value, with the nearest key above it."""
    if isinstance(value, dict):
        return [leaf for name, item in value.items() for leaf in leaves(item, name)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, key)]
    return [(key, value)]


class Source:
    """A text that a model may have taken values from."""

    def __init__(self, text: str) -> None:
        text = text.lower()
        self._pieces = set(_PIECE.findall(text))
        spelled = [number for number, word in enumerate(COUNTS) if word in self._pieces]
        self._pieces.update(map(str, spelled))
        self._numbers = set(map(float, spelled))
        for digits, space, unit in _NUMBER.findall(text):
            number = float(digits.replace(",", ""))
            self._numbers |= {number, number * _SCALES.get(unit, 1)}
            if len(unit) > 1 and not space:  # "50mA", "2kHz"
                self._numbers.add(number * _PREFIXES.get(unit[0], 1))

    def states(self, value: Any) -> bool:
        """Whether every word and number of the value is there. Nothing states a flag, a null or an empty value."""
        found = leaves(value)
        return bool(found) and all(self._states(scalar) for _, scalar in found)

    def _states(self, scalar: Any) -> bool:
        if isinstance(scalar, str):
            pieces = _PIECE.findall(scalar.lower())
            return bool(pieces) and all(map(self._has, pieces))
        if scalar is None or isinstance(scalar, bool):
            return False
        return any(math.isclose(abs(scalar), number) for number in self._numbers)

    def _has(self, piece: str) -> bool:
        if piece in self._pieces or piece.isdigit():
            return piece in self._pieces
        start = _ENDING.sub("", piece)  # "cookies" for "cookie", and "asc" for "ascending"
        return any(known.startswith(start) for known in self._pieces)

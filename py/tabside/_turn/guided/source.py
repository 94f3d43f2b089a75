"""Whether a text states a value, allowing for the ways in which people write numbers, dates and times."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from typing import Any

from .words import COUNTS, ENDING, FILLER, leaves, words

_PIECE = re.compile(r"[^\W\d_]+|\d+")
_NUMBER = re.compile(r"((?:\d{1,30}(?:,\d{3}){0,9})?\.\d{1,30}|\d{1,30}(?:,\d{3}){0,9})(e-?\d{1,2})?( ?)(%|[^\W\d_]*)")
_CONTINENTAL = re.compile(r"\b\d{1,3}(?:[. ]\d{3}){0,9}(?:,\d{1,9})?\b")
_AFTERNOON = re.compile(r"\b(\d\d?)(?::\d\d)? ?p\.?m\b")
SCALES = {"%": 0.01, "percent": 0.01, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_PREFIXES = {"n": 1e-9, "u": 1e-6, "\u03bc": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "g": 1e9}
_TEENS = words("thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety hundred")
SPELLED = {word: n for n, word in enumerate(COUNTS + _TEENS)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_MONTHS = words("january february march april may june july august september october november december")
MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
LONGEST_COPY = 5
"""A value of more words than this is prose, which a model rewords."""


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).casefold()
    return plain if plain.isascii() else "".join(it for it in plain if not unicodedata.combining(it))


def _key(number: float) -> str:
    return f"{abs(number):.12g}"


class Source:
    def __init__(self, text: str) -> None:
        self._text = text = _fold(text)
        pieces = set(_PIECE.findall(text))
        spelled = [SPELLED[word] for word in pieces & SPELLED.keys()]
        months = [MONTH_NUMBERS[word] for word in pieces & MONTH_NUMBERS.keys()]
        hours = [int(hour) + 12 for hour in _AFTERNOON.findall(text)]
        self._digits = {piece.lstrip("0") for piece in (*pieces, *map(str, spelled + months + hours))}
        self._whole, self._words = pieces, sorted(pieces - FILLER)
        numbers: list[float] = [*spelled]
        numbers += (float(re.sub("[. ]", "", it).replace(",", ".")) for it in _CONTINENTAL.findall(text))
        for digits, exponent, space, unit in _NUMBER.findall(text):
            number = float(digits.replace(",", "") + exponent)
            prefix = _PREFIXES.get(unit[0], 1) if len(unit) > 1 and not space else 1  # "50mA", "2kHz"
            numbers += [number, number * SCALES.get(unit, 1), number * prefix]
        self._numbers = set(map(_key, numbers))

    def states(self, value: Any) -> bool:
        """Whether the value's words and numbers are there. Flags and nulls count neither way, and so not alone."""
        found = [scalar for _, scalar in leaves(value) if scalar is not None and not isinstance(scalar, bool)]
        return bool(found) and all(map(self._states, found))

    def _states(self, scalar: str | float) -> bool:
        if not isinstance(scalar, str):
            return _key(scalar) in self._numbers
        text = _fold(scalar).strip()
        pieces = _PIECE.findall(text)
        if not (pieces and text.isascii()) and text and text in self._text:  # not every script has spaces
            return True
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if piece != "00"]  # the minutes of "19:00"
        known = sum(map(self._has, pieces))
        return bool(pieces) and known >= len(pieces) * (0.7 if len(text.split()) > LONGEST_COPY else 1)

    def _has(self, piece: str) -> bool:
        if piece.isdigit():
            return piece.lstrip("0") in self._digits
        if piece in self._whole:
            return True
        start = ENDING.sub("", piece)  # "cookies" for "cookie", and "asc" for "ascending"
        at = bisect_left(self._words, start)
        return at < len(self._words) and self._words[at].startswith(start)

"""Sets of characters, as patterns name them."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Ranges = tuple[tuple[int, int], ...]
"""Inclusive ranges of code points, in order and apart."""

_LAST = 0x10FFFF
NON_ASCII: Ranges = ((0x80, 0xD7FF), (0xE000, _LAST))
"""Without the surrogates, which no JSON text of ours holds."""


def merge(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    lows = (0, *(high + 1 for _, high in ranges))
    highs = (*(low - 1 for low, _ in ranges), _LAST)
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


def intersect(first: Ranges, second: Ranges) -> Ranges:
    return complement(merge(complement(first) + complement(second)))


def contains(ranges: Ranges, code: int) -> bool:
    index = bisect_right(ranges, (code, _LAST))
    return index > 0 and code <= ranges[index - 1][1]


def _hex_ranges(text: str) -> Ranges:
    return merge((int(part.split("-")[0], 16), int(part.split("-")[-1], 16)) for part in text.split())


DIGITS = _hex_ranges("30-39")
WORD = _hex_ranges("30-39 41-5A 5F 61-7A")
SPACE = _hex_ranges("9-D 20 A0 1680 2000-200A 2028-2029 202F 205F 3000 FEFF")
LINE_ENDS = _hex_ranges("A D 2028-2029")

# Python has no emoji or script data. These take whole blocks, and scripts go by the characters' names.
_PICTOGRAPHS = _hex_ranges(
    "A9 AE 203C 2049 2122 2139 2194-21AA 231A-23FA 24C2 25AA-27BF 2934-2935 2B05-2B55 3030 303D 3297 3299"
    " 1F000-1F1E5 1F200-1F3FA 1F400-1FAFF 1FC00-1FFFD"
)
_EMOJI_PARTS = _hex_ranges("23 2A 30-39 200D 20E3 FE0F 1F1E6-1F1FF 1F3FB-1F3FF 1F9B0-1F9B3 E0020-E007F")
_BLOCKS = {
    "Any": complement(()),
    "ASCII": _hex_ranges("0-7F"),
    "White_Space": _hex_ranges("9-D 20 85 A0 1680 2000-200A 2028-2029 202F 205F 3000"),
    "Extended_Pictographic": _PICTOGRAPHS,
    "Emoji_Component": _EMOJI_PARTS,
    "Emoji": merge(_PICTOGRAPHS + _hex_ranges("23 2A 30-39 1F1E6-1F1FF 1F3FB-1F3FF")),
    "Regional_Indicator": _hex_ranges("1F1E6-1F1FF"),
    "Han": _hex_ranges("2E80-2FD5 3005 3007 3021-3029 3038-303B 3400-4DBF 4E00-9FFF F900-FAD9 20000-323AF"),
}
_SCRIPTS = "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Hangul Hebrew Hiragana Katakana Latin Tamil Thai"
_CATEGORIES = "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc Cf Cs Co Cn"
_LONG_NAMES = {
    "Letter": "L",
    "Uppercase_Letter": "Lu",
    "Lowercase_Letter": "Ll",
    "Mark": "M",
    "Number": "N",
    "Decimal_Number": "Nd",
    "Punctuation": "P",
    "Symbol": "S",
    "Currency_Symbol": "Sc",
    "Separator": "Z",
    "Space_Separator": "Zs",
    "Control": "Cc",
}
_TESTS: dict[str, Callable[[str], bool]] = {
    "Alphabetic": lambda it: it.isalpha() or unicodedata.category(it) in ("Nl", "Mc"),
    "Uppercase": str.isupper,
    "Lowercase": str.islower,
}


def unicode_property(name: str) -> Callable[[str], bool] | None:
    """The test for `\\p{name}`, if it is one that we know."""
    name = name.rpartition("=")[2]
    name = _LONG_NAMES.get(name, name)
    if name in _CATEGORIES.split():
        return lambda it: unicodedata.category(it).startswith(name)
    if name in _SCRIPTS.split():
        return lambda it: unicodedata.name(it, "").removeprefix("HALFWIDTH ").startswith(name.upper())
    if name in _BLOCKS:
        return lambda it: contains(_BLOCKS[name], ord(it))
    return _TESTS.get(name)


@dataclass(frozen=True)
class Characters:
    """One character out of a set."""

    ranges: Ranges
    tests: tuple[Callable[[str], bool], ...] = ()
    negated: bool = False
    any_case: bool = False

    def has(self, character: str) -> bool:
        forms = {character, character.lower(), character.upper()} if self.any_case else (character,)
        found = any(
            contains(self.ranges, ord(it)) or any(test(it) for test in self.tests) for it in forms if len(it) == 1
        )
        return found != self.negated

    def outline(self) -> Ranges:
        """The set as ranges. Where it rests on Unicode's tables, it is exact for ASCII and takes all the rest."""
        if not self.tests and not self.any_case:
            return complement(self.ranges) if self.negated else self.ranges
        wide = bool(self.tests) or self.negated or any(high > 0x7F for _, high in self.ranges)
        return merge([*((code, code) for code in range(0x80) if self.has(chr(code))), *(NON_ASCII * wide)])

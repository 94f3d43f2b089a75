"""Compares texts by their words. The lists are English, as the guided models are; other words match as written."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
ENDING = re.compile(r"(?<=...)(ings?|ed|es|s|e)$")
_STEM_LENGTH = 6
TOKEN = re.compile(r"\w+(?:[-/.:@]\w+)*")
_CODE = re.compile(
    r"""[A-Za-z].*\d | \d{5} | \d.*[A-Za-z].*\d | \d{3}[a-f]+$ | \w_\w  # digits among letters, or a long run of them
    | [a-z][A-Z].*[a-z][A-Z] | [A-Z]{2}[a-z]{2} | [a-z][A-Z]{2} | [A-Z]{5}  # capitals where no word has them
    | (?:(?![aeiouy])[a-z]){6}  # too many consonants to say""",
    re.VERBOSE,
)

FILLER = frozenset(
    _WORD.findall("""
    a an the this that these those some any it its i me my we us our you your he she his her they them their there
    of in on at to for from by with as into about up out and or but if then so not no yes
    am is are was were be been do does did have has had can could would should will may
    what which who whom how when where why please hello hi hey thanks thank ok okay bye goodbye
    get find give show tell need want use return returns retrieve given specific specified based
    """)
)
COUNTS = _WORD.findall("zero one two three four five six seven eight nine ten eleven twelve")


def words(text: str) -> list[str]:
    """In lower case, with identifiers taken apart."""
    return _WORD.findall(_HUMP.sub(" ", text).lower())


def terms(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    found = words(text)
    joined = {first + second for first, second in pairwise(found) if second in ("up", "out")}  # "look up", "lookup"
    return frozenset(_stem(word) for word in joined.union(found) - FILLER if len(word) > 1)


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return ENDING.sub("", re.sub("ies$", "y", word))[:_STEM_LENGTH]


def is_code(text: str) -> bool:
    """Whether it looks like neither a word nor a quantity."""
    return len(text) <= 80 and TOKEN.fullmatch(text) is not None and _CODE.search(text) is not None


def leaves(value: Any, key: str = "") -> list[tuple[str, Any]]:
    """Every scalar in a JSON value, with the nearest key above it."""
    if isinstance(value, dict):
        return [leaf for name, item in value.items() for leaf in leaves(item, name)]
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, key)]
    return [(key, value)]

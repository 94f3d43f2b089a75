"""Flags, choices and lists. A small model repeats a default or the first option, and runs on past a list's end."""

from __future__ import annotations

import re
from typing import Any

from ..._json import to_text
from ..._schema.nodes import Array, Boolean, Choice, Node, Property, String
from .copying import Options, plain
from .evidence import Evidence, notes
from .source import Source
from .words import terms, words

_QUOTED = re.compile(r"""(?<!\w)(["'])(.{1,40}?)\1(?!\w)""")
_ANY_FLAG = terms("include enable allow only flag status option mode check info information")
_NEGATIONS = frozenset(words("no not non without exclude skip ignore hide disable"))
_SWITCHES_OFF = re.compile(
    r"\b(?:off|false|no|disabl\w+|remov\w+|hide|skip|omit|cancel|un(?:set|do|check|mark|tick))\b", re.IGNORECASE
)
_SHARED_START = 4


def choices_of(node: Node) -> tuple[Any, ...]:
    node = plain(node.items) if isinstance(node, Array) and node.items else node
    return node.values if isinstance(node, Choice) else ()


def mentions(asked: frozenset[str], value: Any) -> bool:
    """Whether any word of the value is asked for, perhaps cut short: "carbs" for "Carbohydrates"."""
    own = terms(f"{value} {str(value).lower()}")
    return any(it == term or (len(it) >= _SHARED_START and term.startswith(it)) for term in own for it in asked)


def revise(evidence: Evidence) -> Options:
    options: Options = {}
    for member in evidence.members:
        node, value = plain(member.node), evidence.draft[member.name]
        if isinstance(node, Boolean):
            options[member.name] = _flag(member, evidence)
        elif isinstance(value, list) and isinstance(node, Array):
            options[member.name] = _items(value, node, member, evidence)
        elif isinstance(node, Choice) and (value is not None or not member.required):
            options[member.name] = _overlooked(value, node.values, evidence)
        elif isinstance(node, String) and not member.required:
            options[member.name] = _overlooked(value, [it for _, it in _QUOTED.findall(notes(member))], evidence)
    return options


def _flag(member: Property, evidence: Evidence) -> list[bool]:
    """A flag that the request names is on, unless it rules it out or speaks of switching anything off."""
    name = terms(member.name) - _ANY_FLAG
    if not name or name <= evidence.terms_beside(member) or _NEGATIONS.intersection(words(member.name)):
        return []
    if name <= terms(evidence.unwanted):
        return [False]
    return [True] if name <= terms(evidence.wanted) and not _SWITCHES_OFF.search(evidence.request) else []


def _overlooked(value: Any, offered: Any, evidence: Evidence) -> list[Any]:
    if Source(evidence.request).states(value):
        return []
    wanted, taken = Source(re.sub(r"\bfrom \w+", "", evidence.wanted)), Source(to_text(list(evidence.draft.values())))
    return [it for it in offered if wanted.states(it) and not taken.states(it)]


def _items(items: list[Any], node: Array, member: Property, evidence: Evidence) -> list[list[Any]]:
    """Without the items that follow the last one asked for, or all unasked ones where it reads the options out."""
    if offered := choices_of(node):
        asked = terms(evidence.wanted) - frozenset.intersection(*(terms(str(it)) for it in offered))
        is_asked = [mentions(asked, it) for it in items]
    elif all(isinstance(it, str) for it in items):
        asked, initials = terms(evidence.request), "".join(word[0] for word in words(evidence.request))
        is_asked = [evidence.conversation.states(it) or mentions(asked, it) or it.lower() in initials for it in items]
    else:
        return []
    if not any(is_asked):
        return []
    last = max(at for at, flag in enumerate(is_asked) if flag)
    reads_out = len(items) > 2 and tuple(items) == offered[: len(items)]
    kept = [it for it, flag in zip(items[: last + 1], is_asked, strict=False) if flag or not reads_out]
    unspent = asked - evidence.own_words - evidence.terms_beside(member)
    kept += [it for it in offered if it not in kept and terms(str(it)) and terms(str(it)) <= unspent]
    return [kept] if node.min_items <= len(kept) <= (node.max_items or len(kept)) else []

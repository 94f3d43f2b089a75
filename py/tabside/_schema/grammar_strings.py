"""Grammars for JSON strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .formats import FORMATS
from .gbnf import Rules, character_class, either, literal, repeat, sequence
from .json_text import to_json
from .nodes import String

if TYPE_CHECKING:
    from .automaton import Automaton
    from .characters import Ranges

MAX_COUNTED_LENGTH = 64
"""XGrammar scans its vocabulary once for each counted character, so longer limits are left to validation."""

_MAX_LISTED = 100

_QUOTE = literal('"')
_PLAIN = r'[^"\\\u0000-\u001F]'
_HEX = "[0-9a-fA-F]"
# A surrogate is written only as half of a pair.
_ESCAPE = (
    rf'"\\" (["\\/bfnrt] | "u" ([0-9a-cA-CefEF] {_HEX} {_HEX} {_HEX} | [dD] [0-7] {_HEX} {_HEX}'
    rf' | [dD] [89abAB] {_HEX} {_HEX} "\\u" [dD] [c-fC-F] {_HEX} {_HEX}))'
)


class Strings:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._made: dict[tuple[tuple[str, ...], int, int | None], str] = {}

    def rule(self, node: String) -> str:
        patterns = node.patterns or ((FORMATS[node.format],) if node.format in FORMATS else ())
        most = node.max_length if node.max_length is not None and node.max_length <= MAX_COUNTED_LENGTH else None
        key = (patterns, min(node.min_length, MAX_COUNTED_LENGTH), most)
        if key not in self._made:
            self._made[key] = self._rules.name(sequence(_QUOTE, self._rest(*key)))
        return self._made[key]

    def _rest(self, patterns: tuple[str, ...], least: int, most: int | None) -> str:
        """What follows the opening quote."""
        if patterns:
            from .automaton import automaton

            if states := automaton(patterns, least, most) or automaton(patterns, 0, None):
                return self._states(states)
        escape = self._rules.name(_ESCAPE)
        if most is not None:
            return sequence(repeat(self._rules.name(f"{_PLAIN} | {escape}"), least, most), _QUOTE)
        head = repeat(self._rules.name(f"{_PLAIN} | {escape}"), least, least) if least else '""'
        return sequence(head, f"{_PLAIN}*", repeat(f"{escape} {_PLAIN}*", 0, None), _QUOTE)

    def _states(self, states: Automaton) -> str:
        """One rule for each state. Such a grammar is never ambiguous, whatever the pattern was."""
        names = [self._rules.reserve() for _ in states]
        for name, (accepting, moves) in zip(names, states, strict=True):
            options = [sequence(self._character(ranges), names[target]) for target, ranges in moves.items()]
            self._rules.define(name, " | ".join(options + [_QUOTE] * accepting))
        return names[0]

    def _character(self, ranges: Ranges) -> str:
        """One character out of `ranges`, as JSON writes it."""
        from .characters import NON_ASCII, complement, contains, intersect

        plain = intersect(ranges, ((0x20, 0x21), (0x23, 0x5B), (0x5D, 0x7F)))
        wide = intersect(ranges, NON_ASCII)
        # XGrammar misreads a class that names anything but ASCII: other characters are listed, or all are let in.
        spelled = [chr(code) for code in (*range(0x20), 0x22, 0x5C) if contains(ranges, code)]
        options = []
        if sum(high - low + 1 for low, high in wide) > _MAX_LISTED:
            options.append(character_class(intersect(complement(plain), ((0, 0x7F),)), negated=True))
        else:
            spelled += [chr(code) for low, high in wide for code in range(low, high + 1)]
            if len(plain) == 1 and plain[0][0] == plain[0][1]:
                options.append(literal(chr(plain[0][0])))
            elif plain:
                options.append(character_class(plain))
        if not spelled:
            return options[0]
        listed = self._rules.name(either(literal(to_json(character)[1:-1]) for character in spelled))
        return self._rules.name(either([*options, listed]))

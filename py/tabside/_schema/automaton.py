"""Turns patterns and length limits into one small deterministic automaton, which a grammar can spell out.

Lookarounds are passed over and a backreference takes any text, so the automaton never refuses a string that matches.
"""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from .characters import NON_ASCII, Characters, Ranges, contains, intersect, merge
from .pattern import Backreference, Capture, Edge, Options, Pattern, Repeat, Sequence, parse_pattern

Automaton = list[tuple[bool, dict[int, Ranges]]]
"""For each state, whether it accepts, and the characters that lead to each other state. The first is the start."""

MAX_STATES = 128
_MAX_DRAFT_STATES = 400
_MAX_NFA_STATES = 1000
_MAX_COUNT = 64
_MAX_BOUNDARIES = 200
_ALPHABET = ((0, 0x7F), *NON_ASCII)
_ANY_TEXT = Repeat(Characters((), negated=True), 0, None)


class _TooLargeError(Exception):
    pass


@lru_cache(maxsize=256)
def automaton(sources: tuple[str, ...], least: int, most: int | None) -> Automaton | None:
    """Accepts the strings that hold every pattern. None if it would be large, or would accept nothing."""
    try:
        states = _minimal(_determinise(_Nfa(sources), least, most))
    except _TooLargeError:
        return None
    return states if 0 < len(states) <= MAX_STATES else None


class _Nfa:
    def __init__(self, sources: tuple[str, ...]) -> None:
        self.moves: list[tuple[Ranges, int] | None] = []
        self._jumps: list[list[tuple[int, Edge | None]]] = []
        self.ends = [self._state() for _ in sources]
        self.starts = [
            self._before(Sequence((_ANY_TEXT, parse_pattern(source), _ANY_TEXT)), end)
            for source, end in zip(sources, self.ends, strict=True)
        ]

    def _state(self, *targets: int, edge: Edge | None = None, move: tuple[Ranges, int] | None = None) -> int:
        if len(self.moves) == _MAX_NFA_STATES:
            raise _TooLargeError
        self.moves.append(move)
        self._jumps.append([(target, edge) for target in targets])
        return len(self.moves) - 1

    def _before(self, pattern: Pattern, after: int) -> int:
        """A state from which `pattern` leads to `after`."""
        match pattern:
            case Characters():
                return self._state(move=(intersect(pattern.outline(), _ALPHABET), after))
            case Sequence():
                for part in reversed(pattern.parts):
                    after = self._before(part, after)
                return after
            case Options():
                return self._state(*[self._before(part, after) for part in pattern.parts])
            case Repeat():
                if pattern.most is None or pattern.most > _MAX_COUNT:
                    start = self._state(after)
                    self._jumps[start].append((self._before(pattern.body, start), None))
                else:
                    start = after
                    for _ in range(pattern.most - pattern.least):
                        start = self._state(after, self._before(pattern.body, start))
                for _ in range(min(pattern.least, _MAX_COUNT)):
                    start = self._state(self._before(pattern.body, start))
                return start
            case Edge():
                return self._state(after, edge=pattern)
            case Capture():
                return self._before(pattern.body, after)
            case Backreference():
                return self._before(_ANY_TEXT, after)
        return after

    def closure(self, states: frozenset[int], at_start: bool, at_end: bool) -> set[int]:
        reached, stack = set(states), list(states)
        while stack:
            for target, edge in self._jumps[stack.pop()]:
                if target not in reached and (edge is None or (at_end if edge.end else at_start)):
                    reached.add(target)
                    stack.append(target)
        return reached


def _determinise(nfa: _Nfa, least: int, most: int | None) -> Automaton:
    # Characters that no set tells apart are handled as one letter.
    sets = list({move[0] for move in nfa.moves if move})
    bounds = sorted({bound for ranges in sets for low, high in ranges for bound in (low, high + 1)})
    if len(bounds) > _MAX_BOUNDARIES:
        raise _TooLargeError
    alike = defaultdict(list)
    for low, stop in pairwise(bounds):
        alike[frozenset(index for index, ranges in enumerate(sets) if contains(ranges, low))].append((low, stop - 1))
    letters = list(alike.values())
    covered = {ranges: [n for n, within in enumerate(alike) if index in within] for index, ranges in enumerate(sets)}

    cap = max(least, 1) if most is None else most
    queue = [(frozenset(nfa.starts), 0)]
    numbers = {queue[0]: 0}
    states: Automaton = []
    for kernel, length in queue:
        targets = defaultdict(set)
        for state in nfa.closure(kernel, length == 0, False) if length != most else ():
            if move := nfa.moves[state]:
                for letter in covered[move[0]]:
                    targets[letter].add(move[1])
        moves: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for letter in sorted(targets):
            key = (frozenset(targets[letter]), min(length + 1, cap))
            if numbers.setdefault(key, len(queue)) == len(queue):
                queue.append(key)
            moves[numbers[key]] += letters[letter]
        if len(queue) > _MAX_DRAFT_STATES:
            raise _TooLargeError
        accepting = length >= least and nfa.closure(kernel, length == 0, True).issuperset(nfa.ends)
        states.append((accepting, {target: merge(ranges) for target, ranges in moves.items()}))
    return states


def _minimal(states: Automaton) -> Automaton:
    """Drops the states that lead to no accepting one, and joins those that behave alike."""
    live: set[int] = set()
    size = -1
    while size != len(live):
        size = len(live)
        for number in reversed(range(len(states))):
            if states[number][0] or not live.isdisjoint(states[number][1]):
                live.add(number)
    groups = dict.fromkeys(sorted(live), 0)
    count = 0
    while True:
        rows: dict[tuple[bool, tuple[tuple[int, Ranges], ...]], int] = {}
        refined = {}
        for number in groups:
            moves: dict[int, Ranges] = {}
            for target, ranges in states[number][1].items():
                if (group := groups.get(target)) is not None:
                    moves[group] = merge(moves[group] + ranges) if group in moves else ranges
            refined[number] = rows.setdefault((states[number][0], tuple(sorted(moves.items()))), len(rows))
        if len(rows) == count:
            return [(accepting, dict(moves)) for accepting, moves in rows]
        groups, count = refined, len(rows)

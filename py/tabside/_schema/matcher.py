"""Matches patterns without backtracking, since a worker has no way to interrupt Python's own `re`.

A set of positions in the text is one integer, with bit i for the place before character i. Each part of a pattern
maps the positions where it may start to those where it may end, all at once. Backreferences need the text of each
group, so a pattern that has them keeps such a set for each combination of captures.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from .characters import Characters
from .pattern import Backreference, Capture, Edge, Look, Options, Pattern, Repeat, Sequence, holds, parse_pattern

_BUDGET = 200_000
"""Steps for one match, beyond a few for each character. A step on a long text counts for more."""

_Captures = frozenset[tuple[str, str]]
_States = dict[_Captures, int]


class _OutOfStepsError(Exception):
    pass


def matches(source: str, text: str) -> bool | None:
    """Whether the pattern is found in `text`; None if finding out takes too long."""
    pattern, has_backreference = _prepared(source)
    matcher = _Matcher(text)
    try:
        if has_backreference:
            return bool(matcher.track(pattern, {frozenset(): matcher.everywhere}))
        return bool(matcher.advance(pattern, matcher.everywhere, False))
    except _OutOfStepsError:
        return None


@lru_cache(maxsize=512)
def _prepared(source: str) -> tuple[Pattern, bool]:
    pattern = parse_pattern(source)
    return pattern, holds(pattern, Backreference)


class _Matcher:
    def __init__(self, text: str) -> None:
        self.everywhere = (2 << len(text)) - 1
        self._text = text
        self._alphabet = set(text)
        self._masks: dict[Characters, int] = {}
        self._looks: dict[int, int] = {}
        self._cost = 1 + len(text) // 50_000
        self._steps = _BUDGET + 4 * len(text)

    def _spend(self, steps: int) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise _OutOfStepsError

    def _mask(self, characters: Characters) -> int:
        """The positions that come before one of `characters`."""
        if characters not in self._masks:
            self._spend(len(self._alphabet) + len(self._text) // 100)
            bits = {ord(it): "1" if characters.has(it) else "0" for it in self._alphabet}
            self._masks[characters] = int("0" + self._text.translate(bits)[::-1], 2)
        return self._masks[characters]

    def advance(self, pattern: Pattern, starts: int, backward: bool) -> int:
        if not starts:
            return 0
        self._spend(self._cost)
        match pattern:
            case Characters():
                return (starts >> 1) & self._mask(pattern) if backward else (starts & self._mask(pattern)) << 1
            case Sequence():
                for part in pattern.parts[::-1] if backward else pattern.parts:
                    starts = self.advance(part, starts, backward)
                    if not starts:
                        break
                return starts
            case Options():
                ends = 0
                for part in pattern.parts:
                    ends |= self.advance(part, starts, backward)
                return ends
            case Repeat():
                return self._repeat(pattern, starts, backward)
            case Edge():
                return starts & (1 << len(self._text) if pattern.end else 1)
            case Look():
                # A lookahead holds wherever its body, read backward from anywhere, can end.
                if id(pattern) not in self._looks:
                    self._looks[id(pattern)] = self.advance(pattern.body, self.everywhere, not pattern.behind)
                return starts & (~self._looks[id(pattern)] if pattern.negated else self._looks[id(pattern)])
        assert isinstance(pattern, Capture)
        return self.advance(pattern.body, starts, backward)

    def _repeat(self, pattern: Repeat, starts: int, backward: bool) -> int:
        for _ in range(pattern.least):
            starts, before = self.advance(pattern.body, starts, backward), starts
            if starts == before:
                break
        if pattern.most is None and isinstance(pattern.body, Characters):
            # `runs` marks where `width` such characters begin, and the width doubles.
            runs, width = self._mask(pattern.body), 1
            while runs:
                self._spend(self._cost)
                starts |= (starts >> width) & runs if backward else (starts & runs) << width
                runs &= runs >> width
                width *= 2
            return starts
        reached, count = starts, pattern.least
        while starts and count != pattern.most:
            starts = self.advance(pattern.body, starts, backward) & ~reached
            reached |= starts
            count += 1
        return reached

    def track(self, pattern: Pattern, states: _States) -> _States:
        """`advance` with captures. A lookaround may use the captures made before it, and keeps none of its own."""
        self._spend(len(states) + 1)
        ends: _States = {}
        match pattern:
            case Sequence():
                for part in pattern.parts:
                    states = self.track(part, states)
                return states
            case Options():
                for part in pattern.parts:
                    _add(ends, self.track(part, states))
            case Repeat() if not isinstance(pattern.body, Characters):
                return self._track_repeat(pattern, states)
            case Capture() | Backreference() | Look():
                for captures, starts in states.items():
                    for start in self._positions(starts):
                        _add(ends, self._track_from(pattern, captures, start))
            case _:
                for captures, starts in states.items():
                    _add(ends, {captures: self.advance(pattern, starts, False)})
        return ends

    def _track_repeat(self, pattern: Repeat, states: _States) -> _States:
        for _ in range(pattern.least):
            states = self.track(pattern.body, states)
        reached, count = dict(states), pattern.least
        while states and count != pattern.most:
            after = self.track(pattern.body, states)
            states = {captures: new for captures, ends in after.items() if (new := ends & ~reached.get(captures, 0))}
            _add(reached, states)
            count += 1
        return reached

    def _track_from(self, pattern: Capture | Backreference | Look, captures: _Captures, start: int) -> _States:
        here = {captures: 1 << start}
        if isinstance(pattern, Backreference):
            text = dict(captures).get(pattern.label, "")
            return {captures: 1 << start + len(text)} if self._text.startswith(text, start) else {}
        if isinstance(pattern, Look):
            after = self.track(pattern.body, {captures: self.everywhere} if pattern.behind else here)
            found = any(ends >> start & 1 for ends in after.values()) if pattern.behind else bool(after)
            return here if found != pattern.negated else {}
        states: _States = {}
        for inner, ends in self.track(pattern.body, here).items():
            for end in self._positions(ends):
                self._spend((end - start) // 100)
                updated = {**dict(inner), **dict.fromkeys(pattern.labels, self._text[start:end])}
                _add(states, {frozenset(updated.items()): 1 << end})
        return states

    def _positions(self, positions: int) -> Iterator[int]:
        while positions:
            self._spend(4 + len(self._text) // 2000)
            position = positions.bit_length() - 1
            positions ^= 1 << position
            yield position


def _add(states: _States, more: _States) -> None:
    for captures, positions in more.items():
        if positions:
            states[captures] = states.get(captures, 0) | positions

"""Grammars for numbers. Their length is bounded, so a model cannot write digits for ever or overflow a float."""

from __future__ import annotations

import math

from .gbnf import either, literal, repeat, sequence
from .nodes import Number

_LARGEST = 10**19 - 1
"""How far an open end of a range reaches: past any 64-bit signed integer."""
_LARGEST_BOUND = 10**30

_FRACTION = '"." [0-9]{1,20}'
_NONZERO_FRACTION = '"." "0"{0,15} [1-9] [0-9]{0,16}'
_ZERO_FRACTION = '"." "0"{1,20}'
_MANTISSA = f"[1-9] ({_FRACTION})? [eE]"
_ANY_NUMBER = f'"-"? ("0" | [1-9] [0-9]{{0,18}}) ({_FRACTION})? ([eE] ("+" | "-")? [0-9]{{1,2}})?'


def number(node: Number) -> str:
    """Integer bounds are exact. A number's bounds are exact where they are whole, and else widened to be so."""
    low = -math.inf if node.minimum is None or node.minimum < -_LARGEST_BOUND else node.minimum
    high = math.inf if node.maximum is None or node.maximum > _LARGEST_BOUND else node.maximum
    if low > _LARGEST_BOUND or high < -_LARGEST_BOUND or (high == -low == math.inf and not node.integer):
        return _ANY_NUMBER
    above, below = node.exclusive_minimum, node.exclusive_maximum
    options = []
    if high > 0 or (high == 0 and not below):
        options.append(_magnitudes(node.integer, max(low, 0), above and low >= 0, high, below))
    if low < 0:
        options.append(sequence('"-"', _magnitudes(node.integer, max(-high, 0), below or high >= 0, -low, above)))
    return either(options)


def _magnitudes(integer: bool, low: float, above: bool, high: float, below: bool) -> str:
    """Unsigned numbers from `low` to `high`; `above` and `below` exclude those ends."""
    first = math.floor(low)
    last = max(_LARGEST, first * 1000) if high == math.inf else math.ceil(high)
    if integer:
        return _whole(first + above, last)
    options = []
    if low == 0 < high:
        options.append(f'{_MANTISSA} "-" ("0"? [1-9] | [1-9] [0-9])')
    if high == math.inf and low < 10:
        options.append(f'{_MANTISSA} "+"? ("0"? [1-9] | [1-9] [0-9])')
    if high == math.inf:
        last += 1
    elif high == last and not below:
        options.append(sequence(literal(str(last)), repeat(_ZERO_FRACTION, 0, 1)))
    if above and low == first:
        options.append(sequence(literal(str(first)), _NONZERO_FRACTION))
        first += 1
    if first < last:
        options.append(sequence(_whole(first, last - 1), repeat(_FRACTION, 0, 1)))
    return either(options)


def _whole(low: int, high: int) -> str:
    """The decimal numerals from `low` to `high`, with 0 <= low <= high."""
    options = []
    full = []
    for width in range(len(str(low)), len(str(high)) + 1):
        smallest, largest = 10 ** (width - 1), 10**width - 1
        if low <= smallest and largest <= high:
            full.append(width)
            options += ['"0"'] * (low == 0 and width == 1)
        else:
            options.append(_same_width(str(low if width == 1 else max(low, smallest)), str(min(high, largest))))
    if full:
        options.append(sequence("[1-9]", repeat("[0-9]", full[0] - 1, full[-1] - 1)))
    return either(options)


def _same_width(low: str, high: str) -> str:
    if low == high:
        return literal(low)
    if low[0] == high[0]:
        return sequence(literal(low[0]), _same_width(low[1:], high[1:]))
    rest = len(low) - 1
    first, last = int(low[0]), int(high[0])
    options = []
    if low[1:] != "0" * rest:
        options.append(sequence(literal(low[0]), _same_width(low[1:], "9" * rest)))
        first += 1
    if high[1:] != "9" * rest:
        options.append(sequence(literal(high[0]), _same_width("0" * rest, high[1:])))
        last -= 1
    if first <= last:
        options.append(sequence(f"[{first}-{last}]", repeat("[0-9]", rest, rest)))
    return either(options)

"""Common units of time, length and mass, for amounts that a request gives in one and a parameter takes in another."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    kind: str
    size: float
    months: int = 0
    """A year is 365 days, and also 12 months of 30."""

    def to(self, other: Unit) -> float:
        return self.months / other.months if self.months and other.months else self.size / other.size


_DAY = 86_400
_UNITS = {
    "seconds?|secs?": Unit("time", 1),
    "minutes?|mins?": Unit("time", 60),
    "hours?|hrs?": Unit("time", 3600),
    "days?": Unit("time", _DAY),
    "weeks?": Unit("time", 7 * _DAY),
    "months?": Unit("time", 30 * _DAY, 1),
    "years?|yrs?": Unit("time", 365 * _DAY, 12),
    "decades?": Unit("time", 3650 * _DAY, 120),
    "millimet(?:er|re)s?|mm": Unit("length", 0.001),
    "centimet(?:er|re)s?|cm": Unit("length", 0.01),
    "met(?:er|re)s?|m": Unit("length", 1),
    "kilomet(?:er|re)s?|km": Unit("length", 1000),
    "inch(?:es)?": Unit("length", 0.0254),
    "feet|foot|ft": Unit("length", 0.3048),
    "miles?": Unit("length", 1609.344),
    "milligrams?|mg": Unit("mass", 0.001),
    "grams?|g": Unit("mass", 1),
    "kilograms?|kilos?|kg": Unit("mass", 1000),
    "lbs?": Unit("mass", 453.59237),
}
PERCENT = Unit("percent", 1)
NAME = rf"(?:{'|'.join(_UNITS)})\b(?![/^\u00b2\u00b3]| per )"
"""Matches a unit, unless it is part of a compound one such as "km/h"."""
PERIOD = "|".join(name for name, unit in _UNITS.items() if unit.kind == "time")
_WANTED = re.compile(rf"\b(?:in|of|many|_) (?:\w+ )??(?!(?:min|second|day|week|month|year)\b)({NAME})")


def unit_named(name: str) -> Unit | None:
    name = name.lower()
    return (
        PERCENT
        if name in ("%", "percent")
        else next((it for key, it in _UNITS.items() if re.fullmatch(key, name)), None)
    )


def unit_wanted(name_words: list[str], description: str) -> Unit | None:
    """What a parameter is measured in: `height_cm`, "Length in minutes". Not `min_price`, nor "day of the week"."""
    found = _WANTED.search(f"_ {' _ '.join(name_words)}. {description.lower()}")
    return unit_named(found[1]) if found and "per" not in name_words else None

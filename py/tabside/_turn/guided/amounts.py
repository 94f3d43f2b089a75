"""Numbers that a draft missed, swapped or left in the wrong unit. A small model repeats defaults, and does no sums."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

from ..._schema.nodes import Number, Property
from ..._schema.signature import signature
from . import units
from .copying import Options, is_free_text, plain
from .dates import without_dates
from .evidence import Evidence, notes, subject
from .source import SCALES, SPELLED, Source
from .units import PERCENT, Unit, unit_named, unit_wanted
from .words import leaves, terms, words

_AMOUNT = re.compile(
    r"(?<![\w.,:/-])(?P<money>[$€£¥])?"
    r"(?:(?P<digits>-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d{1,15})?)(?![\d:]|[.,]\d|e-?\d|(?:st|nd|rd|th)\b)"
    rf"|(?P<word>{'|'.join(SPELLED)})\b"
    rf"|(?P<implied>half an?|an?|next|last|past|upcoming|coming)(?= (?:{units.PERIOD})(?<!s)\b))"
    r"(?:(?P<scale>(?(money)[km]|(?-i:k))| thousand| million| billion)\b)?"
    rf"(?:[ -]?(?P<unit>%|percent\b|{units.NAME}))?",
    re.IGNORECASE,
)
_WANTS_FRACTION = re.compile(r"decimal|fraction|\b0?\.\d|0 (?:and|to) 1\b")
_COUNTS = re.compile(r"\b(?:number of|how many|count|limit|top)\b", re.IGNORECASE)
_CLAUSE = re.compile(r"[,;.?!] | and ")
_NEAR = 4
"""How many words on each side may say what a number is."""
_MONEY = terms("price cost budget salary fee payment")
_PEOPLE = terms("people person passengers guests servings seats adults travellers party")


@dataclass(frozen=True, eq=False)
class Amount:
    value: float
    unit: Unit | None
    written: float | None
    """The number as it stands in the text. "Next week" has none."""
    near: frozenset[str]
    counted: frozenset[str]
    """The terms that follow it."""


def _amounts(text: str, joins: bool = True) -> list[Amount]:
    found: list[Amount] = []
    end = 0
    for match in _AMOUNT.finditer(text):
        digits, word, implied, scale, unit = (
            (match[name] or "").casefold().strip() for name in ("digits", "word", "implied", "scale", "unit")
        )
        written = float(digits.replace(",", "")) if digits else SPELLED.get(word)
        value = (0.5 if "half" in implied else 1) if written is None else written * SCALES.get(scale, 1)
        before = _CLAUSE.split(text[max(match.start() - 80, 0) : match.start()])[-1].split()[-_NEAR:]
        after = _CLAUSE.split(text[match.end() : match.end() + 80])[0].split()[:_NEAR]
        near = terms(" ".join(before + after)).union(
            _MONEY if match["money"] else (), _PEOPLE if terms(" ".join(after[:1])) & _PEOPLE else ()
        )
        amount = Amount(value, unit_named(unit), written, near, terms(" ".join(after[: _NEAR - 1])))
        if (
            joins
            and found
            and text[end : match.start()].strip() in ("", "and")
            and _is_finer(amount.unit, found[-1].unit)
        ):
            larger = found.pop()  # "1 hour and 15 minutes"
            amount = replace(amount, value=value + _convert(larger, amount.unit), written=larger.written)
        found.append(amount)
        end = match.end()
    return found


def _is_finer(unit: Unit | None, other: Unit | None) -> bool:
    return unit is not None and other is not None and unit.kind == other.kind and unit.size < other.size


def _convert(amount: Amount, unit: Unit | None) -> float:
    return amount.value * (amount.unit.to(unit) if amount.unit and unit else 1)


class _Parameter:
    def __init__(self, member: Property, node: Number, evidence: Evidence) -> None:
        self.member, self.value = member, evidence.draft[member.name]
        self.label = terms(member.name) - terms(" ".join(it.name for it in evidence.members if it is not member))
        self._node, self._own_words = node, evidence.own_words
        self._said = f"{' '.join(words(member.name))} {notes(member)}".lower()
        has_unit_beside = any(isinstance(it, str) and unit_named(it) for it in evidence.beside(member))
        self.unit = None if has_unit_beside else unit_wanted(words(member.name), notes(member))

    def _measures(self, amount: Amount) -> bool:
        return amount.unit is not None and self.unit is not None and amount.unit.kind == self.unit.kind

    def readings(self, amount: Amount) -> list[float]:
        """What the amount comes to in this parameter's unit."""
        node, values = self._node, [amount.value] * (amount.written is not None)
        if self._measures(amount):
            values = [_convert(amount, self.unit)]
        elif amount.unit is PERCENT and not node.integer:
            fraction, percent = _WANTS_FRACTION.search(self._said), "percent" in self._said or "%" in self._said
            values = values * bool(percent or not fraction) + [amount.value / 100] * bool(fraction or not percent)
        low, high = node.minimum, node.maximum
        values = [round(it, 12) for it in values if (low is None or it >= low) and (high is None or it <= high)]
        return [int(it) if it % 1 == 0 else it for it in values if it % 1 == 0 or not node.integer]

    def is_for(self, amount: Amount) -> bool:
        """Whether the amount's unit, or the words around it, are this parameter's."""
        if self._measures(amount) or amount.near & terms(self.member.name):
            return True
        if amount.unit and amount.unit.kind == "time":
            return False
        about = subject(self.member)
        return bool(amount.near & about - self._own_words or (_COUNTS.search(self._said) and amount.counted & about))

    def agrees_with(self, amount: Amount) -> bool:
        """The sign is the model's to judge: "lower it by 5"."""
        return self.value is not None and abs(self.value) in map(abs, self.readings(amount))

    def took(self, amounts: list[Amount]) -> Amount | None:
        """The amount that the drafted value came from, whether or not it is in the right unit."""
        right = (it for it in amounts if self.agrees_with(it))
        raw = (it for it in amounts if self.value in (it.written or it.value, it.value, it.value / 100))
        return next(right, None) or next(raw, None)


def _spare(evidence: Evidence, parameters: list[_Parameter]) -> list[Amount]:
    """The request's amounts, without those that are part of another argument or of an earlier call."""
    numeric, kinds = {it.member.name for it in parameters}, [it.unit.kind for it in parameters if it.unit]
    others = [value for name, value in evidence.draft.items() if name not in numeric]
    taken = (amount for _, it in leaves([others, evidence.spent]) for amount in _amounts(str(it)))
    claims = Counter(amount.value for amount in taken if not amount.unit)
    spare = []
    for amount in _amounts(without_dates(evidence.request), joins=len(kinds) == len(set(kinds))):
        claims[amount.value] -= 1
        spare += [amount] * (claims[amount.value] < 0)
    return spare


def _unswap(parameters: list[_Parameter], amounts: list[Amount]) -> None:
    """Two parameters trade values if each took the amount that the request labels with the other's name."""
    owners = {}
    for parameter in parameters:
        if amount := parameter.took(amounts):
            owners[parameter] = [it for it in parameters if it.label & amount.near]
    for parameter, [other] in [pair for pair in owners.items() if len(pair[1]) == 1]:
        if owners.get(other) == [parameter] and parameters.index(parameter) < parameters.index(other):
            parameter.value, other.value = other.value, parameter.value


def revise(evidence: Evidence) -> Options:
    """Each amount goes to one parameter: first to one that took it and that it is for, then to any that took it."""
    parameters = [
        _Parameter(it, node, evidence) for it in evidence.members if isinstance(node := plain(it.node), Number)
    ]
    spare = _spare(evidence, parameters) if parameters else []
    _unswap(parameters, spare)
    options = _units(evidence)
    for strict in (True, False):
        for parameter in (it for it in parameters if it.member.name not in options):
            if amount := parameter.took([it for it in spare if not strict or parameter.is_for(it)]):
                spare.remove(amount)
                is_right = parameter.agrees_with(amount)
                options[parameter.member.name] = [parameter.value] if is_right else parameter.readings(amount)
    for parameter in (it for it in parameters if it.member.name not in options):
        member, value = parameter.member, parameter.value
        if member.required and value not in evidence.beside(member) and evidence.conversation.states(value):
            continue
        apt = [it for it in spare if parameter.is_for(it)]
        if len(spare) > 1 and value == sum(it.value for it in spare):  # "two adults and one child"
            options[member.name] = [value]
            continue
        if member.required and value and not apt:  # zero is what a model rightly writes for "from rest"
            is_copy = value in evidence.beside(member) or Source(signature(member.node)).states(value)
            apt = [it for it in spare if it.written and (is_copy or _digits(it.value) == _digits(value))]
        options[member.name] = [reading for it in apt for reading in parameter.readings(it)]
        if len(apt) == 1:
            spare.remove(apt[0])
    return options


def _digits(number: float) -> str:
    """A model loses count of the zeros in "$2,000,000"."""
    return str(number).replace(".", "").strip("0")


def _units(evidence: Evidence) -> Options:
    """For an optional unit that is only the default, although the request uses another of its kind."""
    written = [(name, unit_named(name)) for name in re.findall(rf"(?<![^\s\d])({units.NAME})", evidence.request)]
    options = {}
    for member in (it for it in evidence.members if not it.required and is_free_text(it)):
        drafted = unit_named(str(evidence.draft[member.name]))
        if drafted and all(unit is not drafted for _, unit in written):
            options[member.name] = [name for name, unit in written if unit and unit.kind == drafted.kind]
    return options

"""Dates that the request gives, in the layout that a parameter asks for. A small model garbles the conversion."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

from ..._schema.nodes import Property, String
from .copying import Options, is_free_text, plain
from .evidence import Evidence, notes
from .source import MONTH_NUMBERS
from .words import words

_MONTH = "|".join(sorted(MONTH_NUMBERS, key=len, reverse=True))
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""\b(\d{{4}})-(\d\d)-(\d\d)\b
    | \b(?: ({_MONTH})\.?\ ?{_DAY} | {_DAY}\ (?:of\ )?({_MONTH}) )\b (?:,?\ ?(\d{{4}})\b)?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_UNTIL = r" ?(?:to|until|-|\u2013) ?"
_RANGE = re.compile(rf"\b{_DAY}(?=(?:{_UNTIL}| and ){_DAY} (?:of )?({_MONTH})\b)", re.IGNORECASE)
_RANGE_END = re.compile(rf"\b(({_MONTH})\.? {_DAY}){_UNTIL}(?={_DAY}\b(?![:.]\d| ?[ap]\.?m))", re.IGNORECASE)
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))? ?([ap])\.?m\.?", re.IGNORECASE)
_WANTS_24_HOURS = re.compile(r"\bhh:mm\b(?!:)|24.hour|\b(?:0\d|1[3-9]|2[0-3]):\d\d\b(?!:)", re.IGNORECASE)
_LAYOUT = re.compile(r"\b(?:yyyy|mm|dd)([-/.]?)(?:mm|dd)\1(?:yyyy|mm|dd)\b(?![ t]?hh)")
_ISO = "yyyy-mm-dd"


def _spelled_out(text: str) -> str:
    """Gives both ends of "5 to 9 July" and of "July 5-9" their month."""
    return _RANGE_END.sub(r"\1 to \2 ", _RANGE.sub(r"\1 \3 ", text))


def without_dates(text: str) -> str:
    return _DATE.sub("", _spelled_out(text))


def _dates(text: str, year: str | None = None) -> list[date]:
    """A date without a year has that of the next one ("May 2 to May 9, 2027"), or else is left out."""
    found: list[date] = []
    for iso_year, iso_month, iso_day, month, day, day_first, month_last, own_year in reversed(
        _DATE.findall(_spelled_out(text))
    ):
        year = iso_year or own_year or year
        number = iso_month or MONTH_NUMBERS[(month or month_last).casefold()]
        with suppress(ValueError):
            written = date(int(year or 0), int(number), int(iso_day or day or day_first))
            is_before_new_year = found and not (iso_year or own_year) and written.month > found[-1].month
            found.append(written.replace(year=written.year - 1) if is_before_new_year else written)
    return found[::-1]


def _layout(member: Property) -> str | None:
    node, said = plain(member.node), notes(member).lower()
    if not isinstance(node, String) or node.format not in (None, "date"):
        return None
    if not node.format and (stated := _LAYOUT.search(said)):
        return stated[0]
    says_no_more = not (node.patterns or "format" in said or "time" in said or any(map(str.isdigit, said)))
    return _ISO if node.format or ("date" in words(member.name) and says_no_more) else None


def _write(day: date, layout: str) -> str:
    return layout.replace("yyyy", f"{day.year:04}").replace("mm", f"{day.month:02}").replace("dd", f"{day.day:02}")


def _times(evidence: Evidence) -> Options:
    options: Options = {}
    for member in filter(is_free_text, evidence.members):
        text = str(evidence.draft[member.name])
        clock = _CLOCK.fullmatch(text) if evidence.conversation.states(text) else None
        if (
            clock
            and _WANTS_24_HOURS.search(notes(member))
            and not re.search(r"(?<![a-z])[ap]m\b", notes(member).lower())
        ):
            options[member.name] = [f"{int(clock[1]) % 12 + 12 * (clock[3] in 'pP'):02}:{clock[2] or '00'}"]
    return options


def revise(evidence: Evidence) -> Options:
    given = _dates(evidence.request)
    dated = [(member, layout) for member in evidence.members if given and (layout := _layout(member))]
    spare, options = list(given), _times(evidence)
    texts = {member.name: (str(evidence.draft[member.name]), layout) for member, layout in dated}
    meant = {
        name: [day for day in given if text == _write(day, layout) or day in _dates(text, str(day.year))]
        for name, (text, layout) in texts.items()
    }
    # Once the model has lost its way, dates that are as many as the parameters go to them in order.
    for member, layout in dated if all(meant.values()) or len(given) != len(dated) else ():
        if day := next((it for it in meant[member.name] if it in spare), None):
            spare.remove(day)
            options[member.name] = [_write(day, layout)]
    for member, layout in [it for it in dated if it[0].name not in options]:
        if spare:
            options[member.name] = [_write(spare.pop(0), layout)]
        elif member.required and (again := _dates(str(evidence.draft[member.name]), str(given[-1].year))):
            options[member.name] = [_write(again[0], layout)]
    return options

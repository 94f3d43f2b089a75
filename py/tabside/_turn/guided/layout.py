"""What a request says about the shape of a UI answer. A small model cannot count, so the grammar counts for it."""

from __future__ import annotations

import math
import re

from ..._json import to_text
from .copying import is_free_text
from .markup import TEXT, Kind, Kit, Plan, Slot
from .task import Task
from .words import COUNTS, terms, words

_DISTRIBUTIVE = frozenset(words("each every all both per list"))
_MANY = rf"(?:{'|'.join(COUNTS[2:])}|several|some|many|few|multiple|[2-9]|[1-9]\d)"
_QUOTED = re.compile(r'"[^"]*"')
_TITLE = re.compile(r"""\b(\w+)(?: is | of |: ?| ?= ?| )(["'])([^<\[\n]{1,80}?)\2(?!\w)""")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


class _Reading:
    def __init__(self, kit: Kit, task: Task) -> None:
        text = _plain(task.request)
        kinds = kit.kinds.values()
        self.mentions = {kind: len(re.findall(rf"\b{_name(kind)}(?:e?s)?\b", text)) for kind in kinds}
        self.many = {kind for kind in kinds if re.search(rf"\b(?:{_name(kind)}e?s|{_MANY} {_name(kind)})\b", text)}
        self.distributes = not _DISTRIBUTIVE.isdisjoint(text.split())
        self.findings = [] if self.many or self.distributes else task.findings

    def narrow(self, slot: Slot, owner: Kind | None) -> Slot:
        named = [kind for kind in slot.kinds if self.mentions[kind] and kind is not owner]
        inside = {kind for outer in named if outer.children for kind in outer.children.kinds if not kind.children}
        # A named leaf goes inside a named container that takes it, and one container is not repeated inside itself.
        placed = inside | ({owner} if owner and self.mentions[owner] == 1 and owner not in self.many else set())
        kinds = [kind for kind in slot.kinds if not (self.mentions[kind] and kind in placed)] or slot.kinds
        named = [kind for kind in named if kind in kinds]
        limits = [] if slot.most is None else [slot.most]
        if self.findings and kinds:
            fewest = min(max(len(kind.props) + kind.holds_text, 1) for kind in kinds)
            limits.append(max(math.ceil(len(self.findings) / fewest), len(named)))
        elif named and named == kinds and self.many.isdisjoint(kinds) and not self.distributes:
            limits.append(sum(self.mentions[kind] for kind in kinds))
        return Slot(kinds, min(limits, default=None))


def plan(kit: Kit, task: Task) -> Plan:
    reading = _Reading(kit, task)
    inner = {kind: reading.narrow(kind.children, kind) for kind in kit.kinds.values() if kind.children}
    result = Plan(reading.narrow(kit.root, None), inner)
    alone = all(slot.most == 1 for slot in (result.root, *inner.values()))
    code = task.answer_code if reading.findings and alone else None
    for kind in kit.kinds.values():
        places = [prop.name for prop in kind.props if is_free_text(prop)] + [TEXT] * kind.holds_text
        if len(places) != 1:
            continue
        if not kind.children and code:
            result.given[kind, places[0]] = code
        elif kind.children and reading.mentions[kind] and kind not in reading.many and not reading.distributes:
            cues = terms(f"{places[0]} called named titled")
            titles = {
                text for label, _, text in _TITLE.findall(" ".join(about(kind, task=task))) if terms(label) & cues
            }
            if len(titles) == 1 and len(inner) == 1:
                result.given[kind, places[0]] = titles.pop()
    return result


def about(*kinds: Kind, task: Task) -> list[str]:
    """The request's sentences that name any of the components."""
    names = "|".join(rf"\b{_name(kind)}" for kind in kinds)
    return [sentence for sentence in _SENTENCE_END.split(task.request) if re.search(names, _plain(sentence))]


def labels(kit: Kit, task: Task) -> list[str]:
    """What the request quotes for the components' props, which is no id for a tool."""
    props = terms(" ".join(prop.name for kind in kit.kinds.values() for prop in kind.props) + " titled")
    quoted = _TITLE.findall(" ".join(about(*kit.kinds.values(), task=task)))
    return [text for label, _, text in quoted if terms(label) & props and task.request.count(text) == 1]


def reminder(kit: Kit, task: Task) -> str:
    """What is left of the request once its tools have run. Shown the whole of it, the model narrates the steps."""
    if len(task.calls) > len({call.name for call in task.calls}) and task.results:
        return f"{task.results}\n\n{task.request} Show all {len(task.calls)}."
    if not (findings := task.findings):
        return task.request
    asked = about(*kit.kinds.values(), task=task)
    # The grammar writes a given value. Reminded of it, the model would use it for the other props too.
    if asked and task.answer_code in plan(kit, task).given.values():
        return " ".join(asked)
    lead = "The value to show is" if len(findings) == 1 else "The values to show are"
    return " ".join([*asked, f"{lead} {', '.join(map(to_text, findings))}."])


def _plain(text: str) -> str:
    """Words and counts, without what is quoted."""
    return " ".join(piece if piece.isdigit() else " ".join(words(piece)) for piece in _QUOTED.sub("", text).split())


def _name(kind: Kind) -> str:
    return " ".join(words(kind.name)) or re.escape(kind.name)

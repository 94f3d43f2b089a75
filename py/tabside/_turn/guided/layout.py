"""What a request says about the shape of a UI answer. A small model cannot count, so the grammar counts for it."""

from __future__ import annotations

import math
import re

from ..._json import to_text
from .copying import is_free_text
from .markup import TEXT, Kind, Kit, Plan, Slot
from .phrases import openings
from .task import Task
from .words import COUNTS, TOKEN, is_code, terms, words

_DISTRIBUTIVE = frozenset(words("each every all both per list"))
_MANY = rf"(?:{'|'.join(COUNTS[2:])}|several|some|many|few|multiple|[2-9]|[1-9]\d)"
_QUOTED = re.compile(r'"[^"]*"')
_TITLE = re.compile(r"""\b(\w+)(?: is | of |: ?| ?= ?| )(["'])([^<\[\n]{1,80}?)\2(?!\w)""")
_QUOTATION = re.compile(r"""(?<!\w)(["'\u201c])(.{1,400}?)(?:\1|\u201d)(?!\w)""")
_CUES = "called named titled heading headed labelled"
_BEFORE_NAME = re.compile(r"\b(\w+)(?=:? )(?::| is| it| that| of| should be)? (?=[A-Z\d])")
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
        kinds = [kind for kind in kinds if not (named and self._only_wraps(kind))] or kinds
        named = [kind for kind in named if kind in kinds]
        limits = [] if slot.most is None else [slot.most]
        if self.findings and kinds:
            fewest = min(max(len(kind.props) + kind.holds_text, 1) for kind in kinds)
            limits.append(max(math.ceil(len(self.findings) / fewest), len(named)))
        elif named and named == kinds and self.many.isdisjoint(kinds) and not self.distributes:
            limits.append(sum(self.mentions[kind] for kind in kinds))
        return Slot(kinds, min(limits, default=None))

    def _only_wraps(self, kind: Kind) -> bool:
        """Whether it is a container that nobody asked for, around single components that were."""
        inside = kind.children.kinds if kind.children and not self.mentions[kind] else []
        return bool(inside) and all(it is kind or (self.mentions[it] == 1 and it not in self.many) for it in inside)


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
        is_single = reading.mentions[kind] and kind not in reading.many and not reading.distributes
        if not kind.children and code:
            result.given[kind, places[0]] = [code]
        elif kind.children and is_single and len(inner) == 1:
            result.given[kind, places[0]] = _titles(" ".join(about(kind, task=task)), kind, places[0])
        elif (
            is_single and result.root.most == 1 and result.root.kinds == [kind] and not (task.calls or kind.holds_text)
        ):
            result.given[kind, places[0]] = _around_code(task.request, terms(f"{kind.name} {places[0]}"))
    return result


def _titles(sentences: str, kind: Kind, place: str) -> list[str]:
    """What the request calls a container: the text that it quotes, or the words after "titled"."""
    cues = terms(f"{place} {_CUES}")
    quoted = {
        match[3]
        for match in _TITLE.finditer(sentences)
        if terms(match[1]) & cues or _plain(sentences[match.end() : match.end() + 80]).startswith(_name(kind))
    }
    if quoted:
        return list(quoted) if len(quoted) == 1 else []
    unquoted = [match.end() for match in _BEFORE_NAME.finditer(sentences) if terms(match[1]) & cues]
    return openings(sentences[unquoted[0] :]) if len(unquoted) == 1 else []


def _around_code(request: str, own_words: frozenset[str]) -> list[str]:
    """The phrases that hold the request's one code, which the model would garble or spell out."""
    codes = [match for match in TOKEN.finditer(request) if is_code(match[0]) and not terms(match[0]) & own_words]
    if len(codes) != 1:
        return []
    [code] = codes
    if quoted := [text for _, text in _QUOTATION.findall(request) if code[0] in text]:
        return [] if re.search(r"[<\[]", quoted[0]) else quoted[:1]  # it may spell a control token
    starts, start = [code.start()], code.start()
    for word in reversed(re.findall(r"(?<= )\w+ (?=[\w ]*$)", request[:start][-80:])):
        if terms(word) & own_words:
            break
        start -= len(word)
        starts += [start] * bool(terms(word) or word.istitle())
    phrases = (phrase for start in starts for phrase in openings(request[start:]))
    return [phrase for phrase in phrases if code[0] in phrase and not terms(phrase) & own_words]


def about(*kinds: Kind, task: Task) -> list[str]:
    """The request's sentences that name any of the components."""
    names = "|".join(rf"\b{_name(kind)}" for kind in kinds)
    return [sentence for sentence in _SENTENCE_END.split(task.request) if re.search(names, _plain(sentence))]


def labels(kit: Kit, task: Task) -> list[str]:
    """The words that the request gives for the components' props, which are no ids for a tool."""
    asked = Task(" ".join(about(*kit.kinds.values(), task=task)))
    said = {kind: " ".join(about(kind, task=asked)) for kind in kit.kinds.values()}
    found = [title for kind in said for prop in kind.props for title in _titles(said[kind], kind, prop.name)[:1]]
    return [it for title in found for it in (title, *title.split()) if task.request.count(title) == 1]


def reminder(kit: Kit, task: Task) -> str:
    """What is left of the request once its tools have run. Shown the whole of it, the model narrates the steps."""
    if len(task.calls) > len({call.name for call in task.calls}) and task.results:
        return f"{task.results}\n\n{task.request} Show all {len(task.calls)}."
    if not (findings := task.findings):
        return task.request
    asked = about(*kit.kinds.values(), task=task)
    # The grammar writes a given value. Reminded of it, the model would use it for the other props too.
    if asked and [task.answer_code] in plan(kit, task).given.values():
        return " ".join(asked)
    lead = "The value to show is" if len(findings) == 1 else "The values to show are"
    return " ".join([*asked, f"{lead} {', '.join(map(to_text, findings))}."])


def _plain(text: str) -> str:
    """Words and counts, without what is quoted."""
    return " ".join(piece if piece.isdigit() else " ".join(words(piece)) for piece in _QUOTED.sub("", text).split())


def _name(kind: Kind) -> str:
    return " ".join(words(kind.name)) or re.escape(kind.name)

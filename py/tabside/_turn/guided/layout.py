"""What a request says about the shape of a UI answer. A small model cannot count, so the grammar counts for it."""

from __future__ import annotations

import math
import re
from collections import Counter

from ..._json import to_text
from .markup import Kind, Kit, Slot
from .task import Task
from .words import COUNTS, words

_SEVERAL = frozenset([*COUNTS[2:], *words("each every all both per several some many few multiple list")])
_QUOTED = re.compile(r'"[^"]*"')
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")


def plan(kit: Kit, task: Task) -> tuple[Slot, dict[Kind, Slot]]:
    """What may stand at the top, and inside each container."""
    text = " ".join(words(_QUOTED.sub("", task.request)))
    mentions = Counter({kind: len(re.findall(_name(kind) + r"\b", text)) for kind in kit.kinds.values()})
    plural = any(re.search(_name(kind) + r"e?s\b", text) for kind in kit.kinds.values())
    several = plural or not _SEVERAL.isdisjoint(text.split())
    findings = len(task.findings)

    def narrow(slot: Slot, owner: Kind | None) -> Slot:
        named = [kind for kind in slot.kinds if mentions[kind] > (kind is owner)]
        inside = {kind for outer in named if outer.children and outer is not owner for kind in outer.children.kinds}
        # A named leaf goes inside a named container that takes it, and a container is not repeated inside itself.
        placed = [
            kind for kind in slot.kinds if mentions[kind] and (kind is owner or (kind in inside and not kind.children))
        ]
        kinds = slot.kinds if several else [kind for kind in slot.kinds if kind not in placed] or slot.kinds
        named = [kind for kind in named if kind in kinds]
        most = slot.most
        if findings and kinds and not several:
            fewest = min(max(len(kind.props) + kind.holds_text, 1) for kind in kinds)
            most = max(math.ceil(findings / fewest), len(named))
        elif named and named == kinds and not several:
            most = sum(mentions[kind] for kind in kinds)
        return Slot(kinds, min(most, slot.most) if most is not None and slot.most is not None else most)

    return narrow(kit.root, None), {kind: narrow(kind.children, kind) for kind in kit.kinds.values() if kind.children}


def reminder(kit: Kit, task: Task) -> str:
    """What is left of the request once its tools have run. Shown the whole of it, the model narrates the steps."""
    if len(task.calls) > len({call.name for call in task.calls}) and task.results:
        return f"{task.results}\n\n{task.request} Show all {len(task.calls)}."
    if not task.findings:
        return task.request
    names = "|".join(map(_name, kit.kinds.values()))
    about = [line for line in _SENTENCE_END.split(task.request) if re.search(names, " ".join(words(line)))]
    lead = "The value to show is" if len(task.findings) == 1 else "The values to show are"
    return " ".join([*about, f"{lead} {', '.join(map(to_text, task.findings))}."])


def _name(kind: Kind) -> str:
    return r"\b" + " ".join(words(kind.name) or [kind.name])

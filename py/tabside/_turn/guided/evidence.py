"""What a draft of arguments is checked against."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._schema.nodes import Property
from .copying import plain
from .source import Source
from .words import leaves, terms

_RULED_OUT = re.compile(
    r"(?:\b(?:not?|non|never|except|without|instead|than|stop|exclud\w+)|n['\u2019]t)\b[^,.;!?]*?"
    r"(?=[,.;!?]|$|\b(?:but|with|for)\b)",
    re.IGNORECASE,
)
EXAMPLES = re.compile(r"[,.]? \(?(?:e\.g\b|such as\b|like\b|for example\b).*", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Evidence:
    name: str
    """The tool's."""
    request: str
    conversation: Source
    members: list[Property]
    draft: dict[str, Any]
    own_words: frozenset[str]
    """The terms of the tool's name and description."""
    spent: list[Any]
    """What earlier calls for this request took."""

    @cached_property
    def wanted(self) -> str:
        """The request without what it rules out."""
        return _RULED_OUT.sub("", self.request)

    @cached_property
    def unwanted(self) -> str:
        return ". ".join(_RULED_OUT.findall(self.request))

    def beside(self, member: Property) -> list[Any]:
        """The scalars of the other arguments."""
        return [it for name, value in self.draft.items() if name != member.name for _, it in leaves(value)]

    def terms_beside(self, member: Property) -> frozenset[str]:
        return terms(" ".join(map(str, self.beside(member))))


def notes(member: Property) -> str:
    return member.node.description or plain(member.node).description or ""


def subject(member: Property) -> frozenset[str]:
    return terms(f"{member.name} {EXAMPLES.sub('', notes(member))}")

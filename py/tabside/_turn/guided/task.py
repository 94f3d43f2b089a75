"""The user's latest request, and what has been done about it so far."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from ..._engine.protocol import ChatMessage
from ..._tools import Rejected, parse_value
from .words import is_code, leaves, terms

_MOST_FINDINGS = 8
_LONGEST_FINDING = 80
_LONGEST_REPEAT = 240


@dataclass
class Done:
    name: str
    arguments: Any
    result: str = ""
    failed: bool = False


@dataclass
class Task:
    request: str = ""
    calls: list[Done] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    """The tools that served the request before this one."""

    @property
    def used(self) -> list[Any]:
        """The values that calls have taken as arguments."""
        return [value for call in self.calls for _, value in leaves(call.arguments)]

    @property
    def results(self) -> str:
        """The short results again, together. The model attends to the last one alone."""
        return "\n".join(call.result for call in self.calls if len(call.result) <= _LONGEST_REPEAT)

    @property
    def returned(self) -> list[tuple[str, Any]]:
        """Every value in the results, with its key."""
        found: list[tuple[str, Any]] = []
        for call in self.calls:
            try:
                is_bare = is_code(call.result)  # "123456" and "1e2345" would parse as numbers
                found += [] if call.failed else leaves(call.result if is_bare else parse_value(call.result))
            except Rejected:
                found.append(("", call.result))
        return found

    @property
    def findings(self) -> list[Any]:
        """The few values that the answer is about, or nothing if the results are long or many.

        What was passed to a tool was only a means. Where the request names some fields, it wants no others.
        """
        if any(call.failed for call in self.calls):
            return []
        used, asked = self.used, terms(self.request)
        found = [(key, value) for key, value in self.returned if value is not None and value not in used]
        values = [value for key, value in found if terms(key) & asked] or [value for _, value in found]
        short = len(values) <= _MOST_FINDINGS and all(len(str(value)) <= _LONGEST_FINDING for value in values)
        return values if short else []

    @property
    def answer_code(self) -> str | None:
        """The one finding, if it is a code and the request asks for it."""
        findings = self.findings
        if len(findings) != 1 or not isinstance(code := findings[0], str) or not is_code(code):
            return None
        asked = terms(self.request)
        return code if any(value == code and (not key or terms(key) & asked) for key, value in self.returned) else None

    @property
    def remainder(self) -> str | None:
        """The request without the items of a list that calls have dealt with, if it lists more ("Oslo and Rome")."""
        rest, used = self.request, [str(value) for value in self.used if value != ""]
        for value in used:
            rest = re.sub(rf"(?<!\w)[\"']?{re.escape(value)}[\"']?{_MORE_ITEMS}", "", rest, count=1) if rest else rest
        removed = next((at for at, (old, new) in enumerate(zip(self.request, rest, strict=False)) if old != new), None)
        return None if removed is None or rest[removed:].lstrip("\"'").startswith(tuple(used)) else rest


_ITEM = r"(?:[\"'A-Z\d]|\w*\d)"
_MORE_ITEMS = rf"(?:,? and (?={_ITEM})|, (?={_ITEM}[^.?!]{{0,200}} and {_ITEM}))"


def text_of(message: ChatMessage) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)

"""Which tools to try next, and whether a drafted call stands. Nothing here asks the model."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from ..._json import to_text
from ..._schema.nodes import Choice
from ..._tools import Tool
from . import calls, ranking
from .copying import plain
from .source import LONGEST_COPY, Source
from .task import Task
from .words import leaves, terms

_STRONG = 2 * ranking.NAME
_LIKELY = 0.01
"""How much of the model's guess at its next word must fall on the words of a tool."""
_WEAK_MATCH = 5
"""A word shared with a description or a parameter proves little alone, but multiplies a guess."""
_SAYS_NOTHING = terms("result response value data status user current info information system details")
_THEN = re.compile(r"\bthen\b", re.IGNORECASE)
_FOLLOW_UPS = ("and ", "what about ", "how about ", "now ")


class Router:
    def __init__(self, tools: Sequence[Tool], task: Task, system: str) -> None:
        self._tools = tools
        self._task = task
        self._system = system
        self._asked = terms(task.request)
        called = {call.name for call in task.calls}
        self._used = [tool for tool in tools if tool.name in called]
        self._unused = [tool for tool in tools if tool.name not in called]

    @property
    def is_small_talk(self) -> bool:
        return not self._asked and not any(map(str.isdigit, self._task.request))

    def evident(self) -> list[Tool]:
        """The tools that the request names, or matches as well as a word of their name would."""
        if named := ranking.named_in(self._task.request, self._tools):
            return named[:1]
        first_step = terms(_THEN.split(self._task.request, maxsplit=1)[0])
        return self._matches(first_step) or self._matches(self._asked)

    def _matches(self, asked: frozenset[str]) -> list[Tool]:
        leaders = ranking.leaders(self._tools, asked)
        return self._starts([tool for tool in leaders if ranking.evidence(tool, asked) >= ranking.NAME])

    def guessed(self, next_words: Sequence[tuple[str, float]]) -> list[Tool]:
        """The tool that the model's own next words point to: "weather" after "Do I need an umbrella?"."""
        guesses = [(terms(text) - _SAYS_NOTHING, math.exp(score)) for text, score in next_words]

        def chance(tool: Tool) -> float:
            guessed = sum(share for guess, share in guesses if guess & ranking.vocabulary(tool).offers)
            return guessed * (1 + _WEAK_MATCH * ranking.evidence(tool, self._asked))

        best = max(self._tools, key=chance)
        return self._starts([best]) if chance(best) >= _LIKELY else []

    def implied(self) -> list[Tool]:
        """The tool of the last request if this one follows it up, or else one that the system message names."""
        follows_up = self._task.request.lower().startswith(_FOLLOW_UPS)
        earlier = [tool for tool in self._tools if follows_up and tool.name in self._task.earlier[:1]]
        return earlier or ranking.named_in(self._system, self._tools)[:1]

    def following(self) -> list[Tool]:
        """After a result: the tools that speak to a part of the request that no call has dealt with."""
        done = self._task.calls
        if not done or done[-1].failed:
            return []
        if self._task.remainder and (again := [tool for tool in self._used if tool.name == done[-1].name]):
            return again
        if named := ranking.named_in(self._task.request, self._unused):
            return named[:1]
        covered = terms(" ".join(f"{call.result} {to_text(call.arguments)}" for call in done))
        fresh = self._asked.difference(covered, *(ranking.vocabulary(tool).weights for tool in self._used))
        leaders = [tool for tool in ranking.leaders(self._unused, fresh) if ranking.vocabulary(tool).offers & fresh]
        return self._starts(leaders) or self._fed(covered)

    def _fed(self, covered: frozenset[str]) -> list[Tool]:
        """Tools that take a field of a result, and offer something asked for that has not come back.

        The tool before may describe that thing too ("Finds the key that opens a report"), so it is not fresh.
        """
        fields = terms(" ".join(key for key, _ in self._task.returned))
        spent = (terms(tool.name) | ranking.vocabulary(tool).needs for tool in self._used)
        wanted = self._asked.difference(covered, *spent)
        fed = [tool for tool in self._unused if ranking.vocabulary(tool).needs & fields]
        return [tool for tool in fed if ranking.vocabulary(tool).offers & wanted] or ranking.named_in(
            self._system, fed
        )[:1]

    def stands(self, tool: Tool, arguments: Any, source: Source) -> bool:
        """A model that has to make the arguments up was probably not asked for this call."""
        if ranking.named_in(self._task.request, [tool]):
            return True
        members = [member for member in calls.parameters(tool) or () if member.required]
        required = [arguments[member.name] for member in members if not isinstance(plain(member.node), Choice)]
        values = [value for _, value in leaves(required) if value is not None and not isinstance(value, bool)]
        values = [value for value in values if source.states(value) or not _is_derived(value)]
        stated = sum(map(source.states, values))
        if ranking.evidence(tool, self._asked) >= _STRONG:
            return bool(stated) or all(isinstance(value, str) for value in values)
        return 2 * stated >= len(values)

    def _starts(self, tools: Sequence[Tool]) -> list[Tool]:
        firsts = (ranking.first_needed(tool, self._unused, self._asked) for tool in tools)
        return list({tool.name: tool for tool in firsts}.values())


def _is_derived(value: Any) -> bool:
    """Prose, or an abbreviation such as a currency's, need not be in the conversation."""
    return isinstance(value, str) and (
        len(value.split()) > LONGEST_COPY or re.fullmatch("[A-Z]{2,4}", value) is not None
    )

"""A call's arguments: the model drafts them, and the request corrects the draft."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..._json import to_text
from ..._schema import Grammar
from ..._schema.nodes import Boolean, Choice, Object, Property
from ..._tools import Tool
from . import amounts, calls, choices, dates, layout, phrases, ranking
from .asking import Asker
from .copying import Copies, Options, bounded, plain
from .dialogue import Dialogue
from .evidence import Evidence, notes
from .source import Source
from .words import terms

_SHORT_CODE = re.compile(r"[A-Z]{2,4}|[a-z]{2}")


async def whole_value(asker: Asker, dialogue: Dialogue, tool: Tool) -> str:
    """For a tool whose arguments are not a record."""
    grammar = Grammar()
    expression = f'"(" {grammar.add(tool.schema)} ")"'
    return (await asker.ask(dialogue.for_call(tool), calls.FENCE + tool.name, grammar, expression))[1:-1]


class Draft:
    """`write` does enough to tell whether the call stands. `finish` spends the rest on one that does."""

    def __init__(self, asker: Asker, dialogue: Dialogue, tool: Tool, members: list[Property]) -> None:
        task, source = dialogue.task, Source(dialogue.said)
        asked, own_words = terms(task.request), ranking.vocabulary(tool).offers
        self._asker, self._dialogue, self._tool = asker, dialogue, tool
        self._chat, self._opening = dialogue.for_call(tool), calls.FENCE + tool.name
        self._details = asked - own_words | asked & terms(" ".join(it.name for it in members))
        self._members = [it for it in members if it.required or _might_apply(it, source, self._details)]
        self._evidence = Evidence(tool.name, task.request, source, self._members, {}, own_words, task.used)
        self._settled: set[str] = set()
        """The members whose values follow from the request, whether or not it states them."""

    @property
    def values(self) -> dict[str, Any]:
        return self._evidence.draft

    @property
    def source(self) -> Source:
        return Source(f"{self._dialogue.said} {[self.values[name] for name in self._settled]}")

    async def write(self) -> None:
        if not self._members:
            return
        dialogue = self._dialogue
        labels = layout.labels(dialogue.kit, dialogue.task) if dialogue.kit else []
        copies = Copies(dialogue.task, dialogue.said, [*dialogue.tools, *labels, *(it.name for it in self._members)])
        expected = copies.expected(self._tool.name, self._members)
        await self._ask(expected)
        if phrases.echoes_tool(self._evidence):
            self._chat = dialogue.for_call(self._tool, brief=True)
            await self._ask(expected)
            self._settled = {name for name, value in self.values.items() if terms(str(value)) & self._details}
        options: Options = {}
        for kind in (choices, phrases, amounts, dates):
            options |= bounded(kind.revise(self._evidence))
        await self._revise(options | copies.missed(self._evidence.own_words, self._members, self.values))

    async def finish(self) -> str:
        """The arguments as JSON text, without the optional ones that the model made up."""
        options: Options = {}
        for member in phrases.invented(self._evidence) if self._asker.can_score else ():
            if member.name not in self._settled:
                options[member.name] = phrases.likely(member, await self._first_tokens(member), self._evidence)
        await self._revise(bounded(options))
        kept = {it.name: self.values[it.name] for it in self._members if it.required or await self._is_meant(it)}
        return to_text(self.values if kept != self.values and self._tool.schema.problems(kept) else kept)

    async def _revise(self, options: Options) -> None:
        """The model is asked again only if it has something to choose. A revision must not break the schema."""
        pinned = {name: [value] for name, value in self.values.items()} | options
        before = self._evidence
        if any(len(values) > 1 for values in options.values()):
            await self._ask(pinned)
        else:
            self._evidence = replace(self._evidence, draft={name: value for name, [value] in pinned.items()})
        if options and self._tool.schema.problems(self.values) and not self._tool.schema.problems(before.draft):
            self._evidence = before
        else:
            self._settled |= options.keys()

    async def _ask(self, options: Options) -> None:
        grammar = Grammar()
        expression = calls.arguments_grammar(grammar, self._members, options) + self._asker.close
        text = await self._asker.ask(self._chat, self._opening, grammar, expression)
        self._evidence = replace(self._evidence, draft=calls.read_arguments(text, self._members))

    async def _first_tokens(self, member: Property) -> list[tuple[str, float]]:
        earlier = {it.name: self.values[it.name] for it in self._members[: self._members.index(member)]}
        start = calls.write_call("", earlier | {member.name: ""}).removesuffix('")')
        return await self._asker.scores(self._chat, self._opening + start)

    async def _is_meant(self, member: Property) -> bool:
        value = self.values[member.name]
        is_closed = isinstance(plain(member.node), (Boolean, Choice, Object))
        if member.name in self._settled or (value is not None and is_closed and _is_raised(member, self._details)):
            return True
        if phrases.repeats(member, self._evidence):
            return False
        return self._evidence.conversation.states(value) or await self._stands_for_a_detail(member)

    async def _stands_for_a_detail(self, member: Property) -> bool:
        """Whether the value is a code for words of the request that no argument has taken: "USD" for "dollars"."""
        value = self.values[member.name]
        spare = self._details - self._evidence.terms_beside(member) - terms(member.name)
        if not (spare and self._asker.can_score and isinstance(value, str) and _SHORT_CODE.fullmatch(value)):
            return False
        # The request is left out, or the model would answer with its words.
        question = {"role": "user", "content": f'What does the {member.name} code "{value}" stand for?'}
        meaning = await self._asker.complete([self._chat[0], question], f'"{value}" stands for', max_tokens=5)
        return bool(terms(meaning) & spare)


def _might_apply(member: Property, source: Source, asked: frozenset[str]) -> bool:
    """An optional choice or flag that the conversation says nothing of is not drafted at all."""
    node = plain(member.node)
    offered = choices.choices_of(node)
    if not (offered or isinstance(node, Boolean)) or _is_raised(member, asked):
        return True
    return any(source.states(it) or (not isinstance(node, Choice) and choices.mentions(asked, it)) for it in offered)


def _is_raised(member: Property, asked: frozenset[str]) -> bool:
    """A flag has no value to look for, so its description counts as well."""
    node = plain(member.node)
    flags = [it.name for it in node.properties] if isinstance(node, Object) else []
    return bool(terms(" ".join([member.name, notes(member) * isinstance(node, Boolean), *flags])) & asked)

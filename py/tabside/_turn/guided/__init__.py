"""A turn on a model too small to choose for itself. docs/tool-method.md gives the reasons.

Such a model copies values well and judges badly. So the words of the request, or the model's guess at its topic, pick
the tool; the model drafts the arguments; and the draft stands only if the conversation bears it out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ..._engine.protocol import ChatMessage, RawCall
from ..._json import to_text
from ..._schema import Grammar
from ..._schema.nodes import Property
from ..._tools import Rejected, Tool, parse_value
from .. import prompts
from ..steps import Steps
from . import calls, layout, markup, ranking
from .copying import Copies, Options, answer_node, overlooked
from .dialogue import JSON_FENCE, Dialogue
from .routing import Router
from .source import Source
from .task import text_of
from .words import terms

_GUESS = "Let me check the"


async def guided_turn(steps: Steps, history: list[ChatMessage]) -> None:
    """Emit one tool call, or the answer."""
    await _Turn(steps, history).run()


class _Turn:
    def __init__(self, steps: Steps, history: list[ChatMessage]) -> None:
        self._steps = steps
        self._history = history
        self._dialogue = Dialogue(steps.request, history)
        self._task = self._dialogue.task
        self._asked = terms(self._task.request)
        self._tools = steps.request.callable_tools
        self._router = Router(self._tools, self._task, self._dialogue.system)

    async def run(self) -> None:
        if call := await self._call():
            self._steps.emit(call)
        else:
            await self._answer()

    async def _call(self) -> RawCall | None:
        required = self._steps.request.choice.mode == "required"
        if not (candidates := self._tools if required and len(self._tools) == 1 else await self._candidates(required)):
            return None
        tool = await self._choose(candidates)
        call = RawCall(tool.name, await self._draft(tool))
        try:
            if required or self._router.stands(tool, parse_value(call.arguments), self._source):
                return call
        except Rejected:
            return call  # the loop reports what is wrong with it
        if not self._task.calls and self._asked <= ranking.vocabulary(tool).offers:
            self._dialogue.ask_for_arguments(tool)
        return None

    async def _candidates(self, required: bool) -> Sequence[Tool]:
        router, last = self._router, self._history[-1]
        if required:
            return router.following() or router.evident() or await self._guess() or self._tools
        if last["role"] == "tool":
            return router.following()
        if not self._tools or last["role"] != "user" or prompts.is_correction(text_of(last)) or router.is_small_talk:
            return []
        if found := router.evident() or await self._guess() or router.implied():
            return found
        # Without scores, only a draft can show that a request in other words is meant for a tool.
        return [] if self._can_guess else [tool for tool in self._tools if ranking.vocabulary(tool).needs]

    @property
    def _can_guess(self) -> bool:
        return self._steps.info.can("score") and self._steps.info.can("prefix")

    async def _guess(self) -> list[Tool]:
        if not self._can_guess:
            return []
        reply = await self._steps.ask(self._dialogue.chat, prefix=_GUESS, top_tokens=40, max_tokens=1)
        return self._router.guessed(reply.top_tokens)

    async def _choose(self, tools: Sequence[Tool]) -> Tool:
        if len(tools) == 1:
            return tools[0]
        chat = list(self._dialogue.chat)
        prompts.tell(chat, prompts.tool_list(tools), first=True)
        names = " | ".join(Grammar.literal(f'{tool.name}"') for tool in tools)
        reply = await self._ask(chat, '{"name": "', Grammar(), f"({names})")
        return next(tool for tool in tools if reply == f'{tool.name}"')

    async def _draft(self, tool: Tool) -> str:
        """The arguments, as JSON text."""
        chat, opening = self._dialogue.for_call(tool), calls.FENCE + tool.name
        members = calls.parameters(tool)
        if members is None:
            grammar = Grammar()
            return (await self._ask(chat, opening, grammar, f'"(" {grammar.add(tool.schema)} ")"'))[1:-1]
        details = self._asked - ranking.vocabulary(tool).offers | self._asked & terms(
            " ".join(it.name for it in members)
        )
        members = calls.worth_asking(members, self._source, details)
        if not members:
            return "{}"

        async def write(options: Options) -> dict[str, Any]:
            grammar = Grammar()
            expression = calls.arguments_grammar(grammar, members, options) + self._close
            return calls.read_arguments(await self._ask(chat, opening, grammar, expression), members)

        names = [it.name for it in self._steps.request.tools] + [it.name for it in members]
        labels = layout.labels(kit, self._task) if (kit := self._dialogue.kit) else []
        copies = Copies(self._task, self._said, names + labels)
        options = copies.expected(tool.name, members)
        draft = await write(options)
        missed = copies.missed(ranking.vocabulary(tool).offers, members, draft)
        if missed := overlooked(members, draft, self._task.request) | missed:
            draft = await write({name: [value] for name, value in draft.items()} | missed)
        kept = calls.supported(draft, members, self._source, details)
        return to_text(draft if kept != draft and tool.schema.problems(kept) else kept)

    @property
    def _close(self) -> str:
        """An engine that cannot go back a few tokens must end a reply as it will be replayed."""
        return ' "\\n```"' if self._steps.info.can("exact_reuse") else ""

    @cached_property
    def _said(self) -> str:
        return "\n".join(map(text_of, self._history))

    @cached_property
    def _source(self) -> Source:
        return Source(self._said)

    async def _answer(self) -> None:
        chat, output, kit = self._dialogue.for_answer(), self._dialogue.output, self._dialogue.kit
        grammar = Grammar()
        if kit:
            expression, rules = markup.markup_grammar(grammar, layout.plan(kit, self._task))
            await self._ask(chat, markup.FENCE, grammar, expression, rules, show=markup.Translator(kit).feed)
        elif output:
            root = Property("", answer_node(output.schema.node, self._task), required=True)
            expression = grammar.add(root) + self._close
            await self._ask(chat, JSON_FENCE, grammar, expression, show=_first_line())
        else:
            await self._steps.write(chat)

    async def _ask(
        self,
        chat: list[ChatMessage],
        opening: str,
        grammar: Grammar,
        expression: str,
        rules: str = "",
        show: Callable[[str], str] | None = None,
    ) -> str:
        """What follows `opening`. An engine that takes no prefix is made to write it."""
        if self._steps.info.can("prefix"):
            prefix, written = opening, 0
        else:
            prefix, written, expression = "", len(opening), f"{Grammar.literal(opening)} {expression}"
        unseen = written

        def translate(text: str) -> str:
            nonlocal unseen
            text, unseen = text[unseen:], max(unseen - len(text), 0)
            return show(text) if show else text

        source = grammar.build(expression) + rules
        reply = await self._steps.ask(chat, grammar=source, prefix=prefix, show=bool(show), translate=translate)
        return reply.text[written:]


def _first_line() -> Callable[[str], str]:
    """A filter for pieces of text. The grammar writes JSON on one line, and only the closing fence follows."""
    ended = False

    def keep(text: str) -> str:
        nonlocal ended
        line, newline, _ = ("" if ended else text).partition("\n")
        ended = ended or bool(newline)
        return line

    return keep

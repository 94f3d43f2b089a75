"""A turn on a model too small to choose for itself. docs/tool-method.md gives the reasons.

Such a model copies values well and judges badly. So the words of the request, or the model's guess at its topic, pick
the tool; the model drafts the arguments; and the draft stands only if the conversation bears it out.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._engine.protocol import ChatMessage, RawCall
from ..._json import to_text
from ..._schema import Grammar
from ..._schema.nodes import Property
from ..._tools import Tool
from .. import prompts
from ..steps import Steps
from . import calls, layout, markup, ranking, shorthand
from .asking import Asker
from .copying import answer_node
from .dialogue import Dialogue
from .drafting import Draft, whole_value
from .routing import Router
from .task import text_of
from .words import terms

_GUESS = "Let me check the"


async def guided_turn(steps: Steps, history: list[ChatMessage]) -> None:
    """Emit one tool call, or the answer."""
    await _Turn(steps, history).run()


class _Turn:
    def __init__(self, steps: Steps, history: list[ChatMessage]) -> None:
        self._steps = steps
        self._asker = Asker(steps)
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
        members = calls.parameters(tool)
        if members is None:
            call = RawCall(tool.name, await whole_value(self._asker, self._dialogue, tool))
        else:
            draft = Draft(self._asker, self._dialogue, tool, members)
            await draft.write()
            if not (required or self._router.stands(tool, draft.values, draft.source)):
                self._decline(tool)
                return None
            call = RawCall(tool.name, await draft.finish())
        is_repeat = any((it.name, to_text(it.arguments)) == (call.name, call.arguments) for it in self._task.calls)
        return None if is_repeat and not required else call

    def _decline(self, tool: Tool) -> None:
        if not self._task.calls and self._asked <= ranking.vocabulary(tool).offers:
            self._dialogue.ask_for_arguments(tool)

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
        return [] if self._asker.can_score else [tool for tool in self._tools if ranking.vocabulary(tool).needs]

    async def _guess(self) -> list[Tool]:
        if not self._asker.can_score:
            return []
        return self._router.guessed(await self._asker.scores(self._dialogue.chat, _GUESS))

    async def _choose(self, tools: Sequence[Tool]) -> Tool:
        if len(tools) == 1:
            return tools[0]
        chat = list(self._dialogue.chat)
        prompts.tell(chat, prompts.tool_list(tools), first=True)
        names = " | ".join(Grammar.literal(f'{tool.name}"') for tool in tools)
        reply = await self._asker.ask(chat, '{"name": "', Grammar(), f"({names})")
        return next(tool for tool in tools if reply == f'{tool.name}"')

    async def _answer(self) -> None:
        chat, output, kit = self._dialogue.for_answer(), self._dialogue.output, self._dialogue.kit
        if kit:
            grammar = Grammar()
            expression, rules = markup.markup_grammar(grammar, layout.plan(kit, self._task))
            await self._asker.ask(chat, markup.FENCE, grammar, expression, rules, show=markup.Translator(kit).feed)
        elif output:
            root = Property("", answer_node(output.schema.node, self._task), required=True)
            grammar = shorthand.Shorthand()
            await self._asker.ask(chat, "", grammar, grammar.add(root), show=shorthand.Translator().feed)
        else:
            await self._steps.write(chat)

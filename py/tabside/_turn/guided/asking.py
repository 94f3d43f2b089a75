"""Replies that start with given text, on engines that can continue a prefix and on those that cannot."""

from __future__ import annotations

from collections.abc import Callable

from ..._engine.protocol import ChatMessage
from ..._schema import Grammar
from ..steps import Steps

_SCORED_TOKENS = 40


class Asker:
    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.can_score = steps.info.can("score") and steps.info.can("prefix")
        self.close = ' "\\n```"' if steps.info.can("exact_reuse") else ""
        """An engine that cannot go back a few tokens must end a reply as it will be replayed."""

    async def scores(self, chat: list[ChatMessage], opening: str) -> list[tuple[str, float]]:
        """The likeliest tokens after `opening`, best first."""
        prefix = self._steps.defuse(opening)
        return (await self._steps.ask(chat, prefix=prefix, top_tokens=_SCORED_TOKENS, max_tokens=1)).top_tokens

    async def complete(self, chat: list[ChatMessage], opening: str, max_tokens: int) -> str:
        return (await self._steps.ask(chat, prefix=self._steps.defuse(opening), max_tokens=max_tokens)).text

    async def ask(
        self,
        chat: list[ChatMessage],
        opening: str,
        grammar: Grammar,
        expression: str,
        rules: str = "",
        show: Callable[[str], str] | None = None,
    ) -> str:
        """What follows `opening`. An engine that takes no prefix is made to write it."""
        if self._steps.info.can("prefix") or not opening:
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

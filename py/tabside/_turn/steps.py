"""A turn is one or more steps, each one request to the engine.

`Steps` holds what they share: the token budget, usage, sampling, reasoning and stop strings. A step
that cannot finish raises `Stopped`, so the code that strings steps together reads straight down.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .._engine.protocol import ChatMessage, Chunk, Engine, Finish, RawCall, Reasoning, Request, Text
from .._errors import TabsideError
from .._results import ContextLimit, Usage
from .._schema import Schema
from .._signal import Signal
from .history import defuser
from .profiles import THINK, profile_of
from .request import EndReason, TurnRequest
from .splitters import EnvelopeSplitter, StopStrings, Tags, TagSplitter

Tools = list[dict[str, Any]] | None


class Stopped(Exception):
    def __init__(self, reason: EndReason, context_limit: ContextLimit | None = None) -> None:
        self.reason = reason
        self.context_limit = context_limit


@dataclass(frozen=True)
class Reply:
    text: str
    top_tokens: list[tuple[str, float]]


class Steps:
    def __init__(self, engine: Engine, request: TurnRequest, emit: Callable[[Chunk], None], signal: Signal) -> None:
        self.info = engine.info
        self.profile = profile_of(engine.info)
        self.request = request
        self.emit = emit
        self.usage = Usage()
        self.defuse = defuser((*self.info.control_tokens, *self.profile.markers, *self.profile.reserved))
        self._engine = engine
        self._signal = signal
        self._stops = StopStrings(request.stop_strings)
        self._thought: str | None = None

    async def write(
        self,
        messages: list[ChatMessage],
        *,
        show: bool = True,
        tools: Tools = None,
        envelope: Tags | None = None,
        grammar: str | None = None,
    ) -> str:
        """Free text. Reasoning and tool calls are told apart from it and emitted; the rest is the answer if `show`."""
        reasoning = self.request.reasoning
        tags = self.profile.thinking
        thoughts = TagSplitter(
            tags or THINK,
            inside=self._opens_thinking(reasoning),
            strip=(tags.close, *self.profile.strip) if tags else (),
            leading_only=not tags,
        )
        calls = EnvelopeSplitter(envelope) if envelope else None
        answer: list[str] = []
        reasoned = False

        def on_answer(piece: str | RawCall) -> None:
            if isinstance(piece, RawCall):
                self._pass_on(piece)
            elif piece := piece if answer or not reasoned else piece.lstrip():
                answer.append(piece)
                if show:
                    self._show(piece)

        def on_piece(inside: bool, text: str, _closed: bool) -> None:
            nonlocal reasoned
            if inside:
                reasoned = True
                self._pass_on(Reasoning(text))
            else:
                for piece in calls.feed(text) if calls else (text,):
                    on_answer(piece)

        def on_text(text: str) -> None:
            for piece in thoughts.feed(text):
                on_piece(*piece)

        whole = False
        try:
            sampling = self._sampling(self._thinks(reasoning))
            await self._run(Request(messages, tools, reasoning, sampling, grammar=grammar), on_text)
            whole = True
        finally:
            for held in thoughts.flush():
                on_piece(*held)
            if calls and (whole or not calls.inside):  # a call that was cut short is no call
                for piece in calls.flush():
                    on_answer(piece)
            self._end_answer()
        return "".join(answer)

    async def ask(
        self,
        messages: list[ChatMessage],
        *,
        schema: Schema | None = None,
        grammar: str | None = None,
        prefix: str = "",
        top_tokens: int | None = None,
        max_tokens: int | None = None,
        show: bool = False,
        translate: Callable[[str], str] = str,
        tools: Tools = None,
    ) -> Reply:
        """A reply of fixed form, greedy unless the caller set a temperature.

        `schema` is enforced in the best way that the engine has. `grammar`, `prefix` and `top_tokens` need their
        capabilities; `prefix` is not defused. Reaching `max_tokens` is a normal end. What is shown
        passes through `translate`, piece by piece.
        """
        if schema and grammar is None and self.info.can("grammar"):
            grammar = schema.grammar
        thought = await self._think(messages, tools)
        request = Request(
            messages,
            tools,
            reasoning=bool(thought) if self.info.reply_opening or self.info.can("reasoning") else None,
            sampling=self._supported({"temperature": 0} | self.request.sampling),
            max_tokens=max_tokens,
            prefix=thought + prefix or None,
            grammar=grammar,
            schema=schema.loosened if schema and grammar is None and self.info.can("schema") else None,
            top_tokens=top_tokens,
        )
        pieces: list[str] = []

        def on_text(text: str) -> None:
            pieces.append(text)
            if show:
                self._show(translate(text))

        try:
            finish = await self._run(request, on_text)
        finally:
            self._end_answer()
        return Reply("".join(pieces), finish.top_tokens or [])

    async def _think(self, messages: list[ChatMessage], tools: Tools) -> str:
        """A grammar leaves no room for reasoning, so a model that must or should reason does so first, once a turn."""
        tags = self.profile.thinking
        if not (tags and self.info.can("prefix") and (self.request.reasoning or self._opens_thinking(False))):
            return ""
        if self._thought is None:
            opening = "" if self._opens_thinking(True) else tags.open
            end, pieces = StopStrings((tags.close,)), [opening]

            def on_text(text: str) -> None:
                pieces.append(end.feed(text))
                self._pass_on(Reasoning(pieces[-1]))

            request = Request(messages, tools, True, self._sampling(thinking=True), prefix=opening or None)
            await self._run(request, on_text, done=end)
            self._thought = "".join(pieces) + tags.close + "\n\n"
        return self._thought

    async def _run(self, request: Request, on_text: Callable[[str], None], done: StopStrings | None = None) -> Finish:
        own_cap, left = request.max_tokens, self.request.max_tokens
        if left is not None:
            left -= self.usage.output_tokens or 0
        if self._signal.is_set():
            raise Stopped("cancelled")
        if left is not None and left <= 0 and self.info.can("limit"):
            raise Stopped("max_tokens")
        caps = [cap for cap in (own_cap, left) if cap is not None and self.info.can("limit")]
        request = replace(
            request,
            messages=self.defuse(request.messages),
            tools=self.defuse(request.tools),
            max_tokens=min(caps, default=None),
            keep_tokens=self.profile.markers or None,
        )
        with self._signal.child() as halt:

            def on_chunk(chunk: Chunk) -> None:
                if halt.is_set():
                    return
                if isinstance(chunk, Text):
                    on_text(chunk.text)
                else:
                    self._pass_on(chunk)
                if self._stops.hit or (done and done.hit):
                    halt.set()

            try:
                finish = await self._engine.stream(request, on_chunk, halt)
            except TabsideError:
                if not self._signal.is_set():
                    raise
                finish = Finish("cancelled")  # unloading ends the engine under a cancelled request
        self.usage += Usage(finish.input_tokens, finish.output_tokens, finish.cached_tokens)
        if self._signal.is_set():
            raise Stopped("cancelled")
        if self._stops.hit:
            raise Stopped("stop_string")
        if not ((done and done.hit) or (finish.reason == "length" and own_cap and own_cap == request.max_tokens)):
            self._require_stop(finish)
        return finish

    def _require_stop(self, finish: Finish) -> None:
        if finish.reason in ("context", "context_input"):
            at_input = finish.reason == "context_input"
            limit = ContextLimit("input" if at_input else "generation", self.info.context_size, finish.input_tokens)
            raise Stopped("context_limit", limit)
        if finish.reason != "stop":
            raise Stopped("max_tokens" if finish.reason == "length" else "cancelled")

    def _show(self, text: str) -> None:
        if text := self._stops.feed(text):
            self.emit(Text(text))

    def _end_answer(self) -> None:
        if text := self._stops.flush():
            self.emit(Text(text))

    def _pass_on(self, chunk: Reasoning | RawCall) -> None:
        if not self._stops.hit and chunk != Reasoning(""):
            self.emit(chunk)

    def _opening(self, reasoning: bool | None) -> str:
        return (self.info.reply_opening or {}).get({None: "default", True: "on", False: "off"}[reasoning], "")

    def _opens_thinking(self, reasoning: bool | None) -> bool:
        """Some templates open the reasoning block themselves, so only its closing tag arrives."""
        tags = self.profile.thinking
        return tags is not None and self._opening(reasoning).rstrip().endswith(tags.open)

    def _thinks(self, reasoning: bool | None) -> bool:
        tags = self.profile.thinking
        return tags is not None and reasoning is not False and tags.close not in self._opening(reasoning)

    def _sampling(self, thinking: bool) -> dict[str, float]:
        defaults = self.profile.sampling | (self.profile.thinking_sampling if thinking else {})
        if not self.request.sampling.keys().isdisjoint(("top_p", "top_k", "min_p", "seed")):
            defaults.setdefault("temperature", 0.8)  # an engine that is greedy by default would ignore these
        return self._supported(defaults | self.request.sampling)

    def _supported(self, sampling: dict[str, float]) -> dict[str, float]:
        return {name: value for name, value in sampling.items() if name in self.info.sampling}

"""Tools and schemas on a model with no tool syntax of its own: it names a tool, then writes its arguments as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from .._engine.protocol import ChatMessage, RawCall
from .._json import to_text
from .._schema import Grammar, compile_schema
from .._tools import Rejected, Tool, parse_arguments
from . import prompts
from .history import lower
from .steps import Steps


async def constrained_turn(steps: Steps) -> None:
    """Emit one tool call, or the answer."""
    request = steps.request
    history = lower(request.messages)
    if steps.profile.guided and steps.info.can("grammar") and (request.tools or request.output):
        from .guided import guided_turn

        await guided_turn(steps, history)
        return

    dialogue = _Dialogue(steps, history)
    tool = await dialogue.choose()
    if tool:
        call = RawCall(tool.name, (await steps.ask(dialogue.for_call(tool), schema=tool.schema)).text)
        if request.choice.mode == "required" or not _is_stuck(history, call):
            steps.emit(call)
            return
    if request.output:
        await steps.ask(dialogue.for_answer(), schema=request.output.schema, show=True)
    else:
        await steps.write(dialogue.for_answer())


class _Dialogue:
    """History is replayed with the questions that drew each reply, so every prompt extends the one before it."""

    def __init__(self, steps: Steps, history: list[ChatMessage]) -> None:
        request = steps.request
        self._steps = steps
        self._tools = request.callable_tools
        self._none = "no tool" if any(tool.name == "none" for tool in self._tools) else "none"
        self._required = request.choice.mode == "required"
        self._chooses = len(self._tools) > self._required
        # Other engines can go back to before the choice, which keeps it out of later prompts.
        self._keeps_choices = self._chooses and steps.info.can("exact_reuse")
        self._chat: list[ChatMessage] = []
        listed = prompts.tool_list(self._tools) if self._chooses else ""
        output = prompts.output_instruction(request.output) if request.output else ""
        self._replay(prompts.with_system(history, listed, output), request.tools)

    async def choose(self) -> Tool | None:
        if not self._chooses:
            return self._tools[0] if self._tools else None
        names = [tool.name for tool in self._tools] + [self._none] * (not self._required)
        schema = compile_schema({"enum": names}, "tools")
        grammar = None
        if self._steps.info.can("grammar") and not self._keeps_choices:
            # A model may rather write a name bare. A choice that is replayed has one form.
            either = Grammar()
            grammar = either.build(" | ".join([either.add(schema), *map(Grammar.literal, names)]))
        reply = await self._steps.ask(prompts.told(self._chat, self._question), schema=schema, grammar=grammar)
        tool = next((tool for tool in self._tools if tool.name == reply.text.strip().strip('"')), None)
        self._note_choice(tool)
        return tool

    def for_call(self, tool: Tool) -> list[ChatMessage]:
        return prompts.told(self._chat, prompts.arguments_instruction(tool))

    def for_answer(self) -> list[ChatMessage]:
        return prompts.told(self._chat, self._answer_cue) if self._answer_cue else self._chat

    @property
    def _question(self) -> str:
        return prompts.WHICH_TOOL if self._required else prompts.next_tool(self._none)

    @property
    def _answer_cue(self) -> str:
        if self._steps.request.output:
            return prompts.ANSWER_IN_JSON if self._steps.request.tools else ""
        return prompts.ANSWER if self._keeps_choices else ""

    def _note_choice(self, tool: Tool | None) -> None:
        if self._keeps_choices:
            prompts.tell(self._chat, self._question)
            self._chat.append({"role": "assistant", "content": to_text(tool.name if tool else self._none)})

    def _replay(self, history: list[ChatMessage], tools: Sequence[Tool]) -> None:
        declared = {tool.name: tool for tool in tools}
        for message in history:
            calls = message.get("tool_calls", ())
            if message["role"] == "tool":
                prompts.tell(self._chat, prompts.result(message))
            elif len(calls) == 1 and not message["content"] and (tool := declared.get(calls[0]["name"])):
                self._note_choice(tool)
                prompts.tell(self._chat, prompts.arguments_instruction(tool))
                self._chat.append({"role": "assistant", "content": to_text(calls[0]["arguments"])})
            else:
                if message["role"] == "assistant" and not calls and self._chat and self._chat[-1]["role"] == "user":
                    self._note_choice(None)
                    if self._answer_cue:
                        prompts.tell(self._chat, self._answer_cue)
                self._chat += prompts.replay([message])


def _is_stuck(history: list[ChatMessage], call: RawCall) -> bool:
    """Whether this very call was just made twice, with the same result. One repeat may be a retry or a poll."""
    if [message["role"] for message in history[-4:]] != ["assistant", "tool"] * 2:
        return False
    first, first_result, second, second_result = history[-4:]
    with suppress(Rejected):
        made = [(made["name"], made["arguments"]) for made in (*first["tool_calls"], *second["tool_calls"])]
        same = made == [(call.name, parse_arguments(call.arguments))] * 2
        return same and first_result["content"] == second_result["content"]
    return False

"""The conversation as a guided model reads it. A past reply follows the words that drew it, so prompts only grow."""

from __future__ import annotations

from ..._engine.protocol import ChatMessage
from ..._json import to_text
from ..._schema.signature import signature
from ..._tools import Output, Rejected, Tool, parse_value
from .. import prompts
from ..request import TurnRequest
from . import calls, layout, markup, shorthand
from .ranking import vocabulary
from .task import Done, Task, text_of
from .words import is_code, terms, words

_ROLE = "You are a helpful assistant."


class Dialogue:
    def __init__(self, request: TurnRequest, history: list[ChatMessage]) -> None:
        self.output = request.output
        self.kit = markup.read_kit(self.output.schema) if self.output and self.output.is_ui else None
        self.task = Task()
        self.chat: list[ChatMessage] = []
        self.system = "".join(message["content"] for message in history[:1] if message["role"] == "system")
        self.said = "\n".join(map(text_of, history))
        self.tools = {tool.name: tool for tool in request.tools}
        self._pending: dict[str, Done] = {}
        rules = markup.describe(self.kit) if self.kit else _json_rules(self.output) if self.output else ""
        for message in prompts.with_system(history, rules or ("" if self.system else _ROLE)):
            self._replay(message)

    def for_call(self, tool: Tool, brief: bool = False) -> list[ChatMessage]:
        chat = list(self.chat)
        self._cue_call(chat, tool, brief)
        return chat

    def for_answer(self) -> list[ChatMessage]:
        chat = list(self.chat)
        self._cue_answer(chat)
        return chat

    def ask_for_arguments(self, tool: Tool) -> None:
        """The request was for this tool and gave it nothing to work on. Left alone, the model invents a result."""
        if self.output is None:
            needed = " and ".join(" ".join(words(it.name)) for it in calls.parameters(tool) or () if it.required)
            prompts.tell(self.chat, f"You need the {needed} first. Ask me for that in one short question.")

    def _cue_call(self, chat: list[ChatMessage], tool: Tool, brief: bool = False) -> None:
        """The model copies best from the end of the prompt, so the values to copy come after the tool's details."""
        prompts.tell(chat, calls.describe(tool, brief), first=True)
        if any(call.name == tool.name for call in self.task.calls) and (rest := self.task.remainder):
            prompts.tell(chat, rest)
        elif self._is_independent(tool):
            prompts.tell(chat, self.task.request)

    def _is_independent(self, tool: Tool) -> bool:
        """Whether the results so far have nothing for this tool, whose arguments must then come from the request."""
        fields = terms(" ".join(key for key, _ in self.task.returned))
        return bool(fields) and fields.isdisjoint(vocabulary(tool).weights)

    def _cue_answer(self, chat: list[ChatMessage]) -> None:
        if self.task.calls and (cue := self._answer_cue()):
            prompts.tell(chat, cue)
        elif not self.output and _last_reply(chat).endswith("\n```") and self.task.earlier:
            prompts.tell(chat, "Answer in words.")  # after an interrupted call, the model would write another

    def _answer_cue(self) -> str:
        task = self.task
        if self.kit:
            return layout.reminder(self.kit, task)
        if self.output:  # left alone, the model wraps a token in a sentence
            findings = task.findings
            return f"Answer with {to_text(findings[0])}." if len(findings) == 1 and is_code(str(findings[0])) else ""
        if any(is_code(str(finding)) for finding in task.findings):  # the model would speak of it without giving it
            values = " and ".join(map(str, task.findings))
            is_one = len(task.calls) == 1
            return (
                f"Answer me in a sentence that includes {values}."
                if is_one
                else f"Repeat {values} to me in a sentence."
            )
        if len(task.calls) > 1:
            return f"{task.results}\n\nNow reply to me in plain words, using all these results."
        # The request is not repeated: the model would echo it, or write the call again.
        is_question = "?" in task.request and not task.calls[0].failed
        return "What did you find? Answer in a sentence." if is_question else "Tell me the result in words."

    def _replay(self, message: ChatMessage) -> None:
        role = message["role"]
        if role == "tool":
            done = self._pending[message["call_id"]]
            done.result, done.failed = message["content"], message["is_error"]
            prompts.tell(self.chat, prompts.result(message))
        elif made := message.get("tool_calls"):
            if tool := self.tools.get(made[0]["name"]):
                self._cue_call(self.chat, tool)
            self._pending = {call["id"]: Done(call["name"], call["arguments"]) for call in made}
            self.task.calls += self._pending.values()
            code = calls.FENCE + "\n".join(calls.write_call(call["name"], call["arguments"]) for call in made)
            self._reply("\n".join(filter(None, [message["content"], code, "```"])))
        elif role == "assistant":
            if self.chat[-1]["role"] == "user":
                self._cue_answer(self.chat)
            self._reply(self._as_written(message["content"]))
        else:
            if role == "user" and not prompts.is_correction(text_of(message)):
                self.task = Task(text_of(message), earlier=[call.name for call in self.task.calls])
            self.chat.append(message)

    def _reply(self, text: str) -> None:
        self.chat.append({"role": "assistant", "content": text})

    def _as_written(self, answer: str) -> str:
        if self.output is None:
            return answer
        try:
            value = parse_value(answer)
        except Rejected:
            return answer
        if self.kit and not self.output.schema.problems(value):
            return f"{markup.FENCE}{markup.write_markup(value['ui'])}\n```"
        return shorthand.write(value)


def _last_reply(chat: list[ChatMessage]) -> str:
    return next((message["content"] for message in reversed(chat) if message["role"] == "assistant"), "")


def _json_rules(output: Output) -> str:
    """The grammar writes the keys, so the type is worth its tokens only if it has notes or leaves its shape open.

    Shown the options of a choice, the model takes the first, whatever the text says.
    """
    shape = signature(output.schema.node, choices=False)
    return (
        f"Answer in JSON:\n{shape}"
        if any(mark in shape for mark in ("//", "/*", " | ", "?:"))
        else prompts.ANSWER_IN_JSON
    )

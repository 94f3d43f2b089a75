"""What a scenario works with.

    case.ask(Question("Where is order 7?", tools=[lookup]), Call("lookup", {"id": "7"}), Say("In Oslo.", "Oslo"))

After the question comes what an ideal model would do. On aimock that is the script, and any other outcome breaks the
contract. A real model is marked against it, and another outcome is a miss of quality. An `assert` is always contract.
"""

import json
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator

from . import routes

_TOO_LONG = ("maxTokens", "maxRounds", "contextLimit", "OUTPUT_TRUNCATED", "WEBLLM_OUTPUT_TRUNCATED")
_BAD_TYPED_CALL = "FEATURE_UNSUPPORTED"


@dataclass
class Call:
    name: str
    arguments: Any
    id: str | None = None
    """Chrome's id for it. The fake Chrome reads `empty` as the empty id."""


@dataclass
class Say:
    text: str
    key: str = ""
    """What a real model's own wording must hold."""


@dataclass
class Answer:
    value: Any


def says(content, **more):
    """An aimock fixture. Anything but a string is written as JSON."""
    return {"response": {"content": content if isinstance(content, str) else json.dumps(content), **more}}


def calls(*made, **more):
    """An aimock fixture with typed calls."""
    listed = [{"name": c.name, "arguments": json.dumps(c.arguments), **({"id": c.id} if c.id else {})} for c in made]
    return {"response": {"toolCalls": listed, **more}}


class Case:
    def __init__(self, rig, setup):
        self.rig, self.setup = rig, setup
        self.history = []
        self.quality = []
        self.requests = []
        """On aimock, what reached the engine for the latest question."""

    def ask(self, question, *ideal):
        """A list in `ideal` holds calls that a model may make together."""
        reply = self.play(question, self._script(question, ideal))
        if question.stop:
            assert (reply.ending, reply.output) == ("cancelled", None), reply.message
        elif reply.ending != "complete":
            excused = (*_TOO_LONG, *([_BAD_TYPED_CALL] if self._has_typed_calls(question) else []))
            assert not self.setup.mocked and reply.ending in excused, f"{reply.ending}: {reply.message}"
            self.mark("ending", "complete", reply.ending)
        elif schema := question.answer_schema:
            assert json.loads(reply.text) == reply.output
            Draft202012Validator(schema).validate(reply.output)
        if question.phases is not None and reply.ending == "complete":
            assert [name for name, _ in reply.calls] == question.phases
            assert list(map(len, reply.phases)) == list(range(len(question.phases) + 1))
        self._compare(question, ideal, reply)
        return reply

    def play(self, question, script):
        """Holds the reply only to the rules that no model can break. aimock must be asked for all of `script`."""
        rig, aimock = self.rig, self.rig.aimock
        if aimock:
            aimock.script(script)
            rig.tab.run("harness.forgetRequests()")
        if self.setup.route == "model":
            reply = routes.generate(rig, self.history, question)
        else:
            reply = routes.send(rig, self.history, question, self.setup.own_transports)
        schemas = {tool.name: tool.parameters for tool in question.tools}
        for name, arguments in reply.calls:
            Draft202012Validator(schemas[name]).validate(arguments)
        if aimock:
            rig.eventually(lambda: rig.held()["streams"], 0)
            self.requests = aimock.requests()
            assert len(self.requests) == len(script), f"{reply.ending}: {reply.message}"
        return reply

    def mark(self, what, expected, actual, met=None):
        met = expected == actual if met is None else met
        if self.setup.mocked:
            assert actual == expected, what
        else:
            self.quality.append({"check": what, "met": met, "expected": expected, "actual": actual})

    def heard(self, text):
        """On aimock, `text` must have been in the last prompt. A real engine does not show its prompts."""
        if self.setup.mocked:
            assert text in json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def _compare(self, question, ideal, reply):
        made = [call for turn in ideal for call in _together(turn) if isinstance(call, Call)]
        if question.tools and question.stop != "start":
            self.mark("calls", [[call.name, call.arguments] for call in made], reply.calls)
        elif not made or question.stop == "start":
            assert reply.calls == []
        match None if question.stop else ideal[-1]:
            case Answer(value):
                self.mark("output", value, reply.output)
            case Say(text, key) if key or self.setup.mocked:
                self.mark("text", text if self.setup.mocked else f"…{key}…", reply.text, key in reply.text)

    def _has_typed_calls(self, question):
        return self.setup.own_transports == "chrome" and bool(question.tools)

    def _script(self, question, ideal):
        """Without typed calls, a model that may choose is first asked for a tool's name, or "none" for no tool."""
        typed, chooses = self._has_typed_calls(question), bool(question.tools) and question.phases is None
        script = []
        for turn in ideal:
            if isinstance(turn, (Say, Answer)):
                if chooses and not typed:
                    script.append(says('"none"'))
                elif chooses and question.answer_schema:
                    script.append(says("I can answer now."))
                script.append(says(turn.text if isinstance(turn, Say) else json.dumps(turn.value)))
            elif typed:
                script.append(calls(*_together(turn)))
            else:
                for call in _together(turn):
                    script += [says(json.dumps(call.name))] * chooses + [says(call.arguments)]
        if question.stop == "resolver":
            return []
        if question.stop in ("start", "text"):
            script = script[:1] if question.stop == "start" else script
            script[-1] |= {"latency": 100, "chunkSize": 1}
        return script


def _together(turn):
    return turn if isinstance(turn, list) else [turn]

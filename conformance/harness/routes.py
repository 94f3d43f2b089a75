"""One user turn, by way of the model API or of AG-UI runs. Both give a `Reply`."""

import json
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

from tabside._schema import Component, ui_schema

SETTINGS = {"temperature": 0, "maxTokensPerRound": 128}
MAX_ROUNDS = 5
_runs = count()


@dataclass
class Tool:
    name: str
    description: str
    parameters: dict
    returns: Any = None
    denies: str | None = None
    """The handler throws this."""


@dataclass
class Question:
    content: Any
    tools: list[Tool] = field(default_factory=list)
    phases: list[str] | None = None
    """The tools that the application selects, in order, before it asks for the answer."""
    schema: dict | None = None
    components: list[dict] | None = None
    stop: str | None = None
    """When the user presses Stop: at the `start`, at the first `text`, in a `handler` or in the `resolver`."""
    options: dict = field(default_factory=dict)
    count: bool = False
    """Count the input tokens first."""
    rival: bool = False
    """Start a second run, on another transport, at the first text."""
    transport: str | None = None

    @property
    def answer_schema(self):
        return ui_schema(list(map(_component, self.components))) if self.components else self.schema

    @property
    def step(self):
        return asdict(self) | {"images": not isinstance(self.content, str)}


@dataclass
class Reply:
    ending: str
    """A stop reason, or an error's code."""
    message: str = ""
    text: str = ""
    output: Any = None
    deltas: list = field(default_factory=list)
    partials: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    """`[name, arguments]` for each time that a handler ran."""
    phases: list = field(default_factory=list)
    """For each time that the selector ran, the `[name, 'success' or 'error']` of the calls that it saw."""
    usage: dict | None = None
    counted: int | None = None
    rival: str | None = None


def _component(given):
    children = given.get("children")
    children = tuple(map(_component, children)) if isinstance(children, list) else children
    props, most = given.get("props", {}), given.get("maxChildren")
    return Component(given["name"], given.get("description", ""), props, children=children, max_children=most)


def generate(rig, history, question):
    history.append({"role": "user", "content": question.content})
    options = SETTINGS | {"maxRounds": MAX_ROUNDS} | question.options
    seen = rig.do("generate", question.step | {"messages": history, "options": options})
    history += seen.get("newMessages", [])
    reply = Reply(**{name: seen[name] for name in Reply.__annotations__ if name in seen})
    if "text" in seen:
        assert "".join(reply.deltas) == reply.text
    return reply


def send(rig, history, question, own):
    """Plays the framework: it runs the tools and starts the next run. `own` names the engine whose transports serve."""
    history.append({"id": f"m{len(history)}", "role": "user", "content": question.content})
    reply = Reply("maxRounds")
    for _ in range(MAX_ROUNDS):
        seen = _run(rig, _step(history, question, own))
        events = seen["events"]
        reply.phases += seen["phases"]
        reply.deltas = [event["delta"] for event in events if event["type"] == "TEXT_MESSAGE_CONTENT"]
        reply.text, reply.message = "".join(reply.deltas), seen.get("message", "")
        reply.rival = seen.get("rival", {}).get("ending")
        calls = _calls(events)
        if seen["ending"] != "complete":
            assert not calls, "A run that failed announced a call."
            reply.ending = "cancelled" if question.stop and seen["ending"] == "PROMPT_API_ABORTED" else seen["ending"]
            return reply
        history.append({"id": f"m{len(history)}", "role": "assistant", "content": reply.text, "toolCalls": calls})
        if not calls:
            reply.ending = "complete"
            reply.output = json.loads(reply.text) if question.answer_schema else None
            return reply
        for call in calls:
            [tool] = [tool for tool in question.tools if tool.name == call["function"]["name"]]
            reply.calls.append([tool.name, json.loads(call["function"]["arguments"])])
            result = {"content": "", "error": tool.denies} if tool.denies else {"content": json.dumps(tool.returns)}
            history.append({"id": f"m{len(history)}", "role": "tool", "toolCallId": call["id"], **result})
    return reply


def _step(history, question, own):
    tools = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in question.tools]
    schema = question.answer_schema
    props = {"hashbrown": {"responseSchema": schema, "ui": bool(question.components)}} if schema else {}
    given = {"threadId": "thread", "runId": f"run-{next(_runs)}", "messages": history, "tools": tools}
    name = question.transport or (own and f"experimental_{own}" + ("_tools" if tools else ""))
    options = {} if own else SETTINGS | question.options
    if name == "experimental_chrome_tools" and schema:
        options["schemaFinalization"] = "after-tool-planning"
    step = {"transport": name, "options": options, "input": given | {"context": [], "forwardedProps": props}}
    rival = Question("", phases=[], transport=own and f"experimental_{own}_tools")
    return question.step | step | {"rival": question.rival and _step(history, rival, own)}


def _run(rig, step):
    seen = {}

    def is_busy():
        seen.update(rig.do("send", step))
        return seen["ending"] == "MODEL_BUSY"

    # An application's WebLLM engine stays reserved until a stopped run has drained.
    if is_busy() and step["transport"]:
        rig.eventually(is_busy, False, seconds=120)
    events = seen["events"]
    rig.tab.run("await harness.verify(arg)", events)
    finished = [event["runId"] for event in events if event["type"] == "RUN_FINISHED"]
    assert finished == ([step["input"]["runId"]] if seen["ending"] == "complete" else [])
    return seen


def _calls(events):
    calls = {}
    for event in events:
        if event["type"] == "TOOL_CALL_START":
            calls[event["toolCallId"]] = {"name": event["toolCallName"], "arguments": ""}
        elif event["type"] == "TOOL_CALL_ARGS":
            calls[event["toolCallId"]]["arguments"] += event["delta"]
    return [{"id": key, "type": "function", "function": function} for key, function in calls.items()]

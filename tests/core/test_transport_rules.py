"""A model as a transport and a transport as a model, in Python, and the strict subset."""

import asyncio

import pytest

from tabside._engine.scripted import ScriptedEngine
from tabside._errors import TabsideError
from tabside._model import Model
from tabside._options import Options
from tabside._schema import compile_schema
from tabside._signal import Signal
from tabside._tools import Output, Tool
from tabside._transports import experimental_chrome_tools, load_transport, model_transport
from tabside._transports.strict import check_strict

USER = {"id": "u", "role": "user", "content": "hi"}


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def run_input(*messages, **rest):
    return {"threadId": "t", "runId": "r", "messages": list(messages or [USER]), "tools": [], "context": [], **rest}


def scripted(*replies, **options):
    return model_transport(Model(ScriptedEngine(replies)), options)


async def events_of(transport, given=None):
    return [event async for event in transport.send(given or run_input())]


async def test_a_turn_becomes_events_with_no_null_in_them():
    reply = {"reasoning": "hm", "text": "ok", "tool_calls": [{"name": "a"}, {"name": "a"}]}
    events = await events_of(scripted(reply), run_input(tools=[{"name": "a", "description": ""}]))
    assert [event["type"] for event in events] == [
        "RUN_STARTED",
        "REASONING_START",
        *(f"REASONING_MESSAGE_{part}" for part in ("START", "CONTENT", "END")),
        "REASONING_END",
        *(f"TEXT_MESSAGE_{part}" for part in ("START", "CONTENT", "END")),
        *[f"TOOL_CALL_{part}" for part in ("START", "ARGS", "END")] * 2,
        "RUN_FINISHED",
    ]
    assert [event["toolCallId"] for event in events if event["type"] == "TOOL_CALL_END"] == ["r:call:1", "r:call:2"]
    assert "None" not in repr(events)


async def test_the_schema_is_also_read_from_where_older_hashbrown_put_it():
    with pytest.raises(TabsideError) as caught:
        await events_of(scripted('"text"'), run_input(hashbrown={"responseSchema": {"type": "number"}}))
    assert caught.value.code == "INVALID_OUTPUT"


async def test_output_cut_short_is_an_error():
    with pytest.raises(TabsideError) as caught:
        await events_of(scripted("a long reply", max_tokens_per_round=1))
    assert caught.value.code == "OUTPUT_TRUNCATED"


@pytest.mark.parametrize(
    "given",
    [
        {},
        run_input({"role": "assistant", "content": "last"}),
        run_input({"role": "wizard", "content": "hi"}),
        run_input("hi"),
        run_input(messages="hi"),
        run_input(USER, {"role": "assistant", "toolCalls": [{"id": "c", "function": {"name": "a", "arguments": "{"}}]}),
        run_input(USER, {"role": "tool", "toolCallId": "c", "content": "orphan"}),
    ],
)
async def test_malformed_input_is_named(given):
    with pytest.raises(TabsideError) as caught:
        await scripted().run(given, print, Signal())
    assert caught.value.code == "INVALID_MESSAGE"


async def test_overlap_is_busy_but_a_replacement_waits_for_a_stopped_run():
    transport = scripted({"text": "a", "hang": True}, "next")
    signal, started = Signal(), asyncio.Event()
    first = asyncio.ensure_future(transport.run(run_input(), lambda _: started.set(), signal))
    await started.wait()
    with pytest.raises(TabsideError, match="MODEL_BUSY"):
        await events_of(transport)
    signal.set()
    events = []
    await transport.run(run_input(), events.append, Signal())
    assert events[2]["delta"] == "next"
    with pytest.raises(TabsideError, match="PROMPT_API_ABORTED"):
        await first


async def test_closing_the_events_stops_the_run():
    model = Model(ScriptedEngine([{"hang": True}]))
    events = model_transport(model, {}).send(run_input())
    await anext(events)
    assert model.busy
    await events.aclose()
    assert not model.busy


async def generate(transport, **options):
    model = await load_transport(transport, None, Signal())
    return await model.generate([{"role": "user", "content": "hi"}], Options(**options), lambda _: None, Signal())


async def test_a_model_over_a_transport_runs_tools_and_then_a_schema():
    call = {"tool_calls": [{"name": "double", "arguments": {"n": 2}}]}
    transport = scripted(call, "the model's plan", "the transport's own plan", '{"n":4}')
    schema = compile_schema(closed(n={"type": "integer"}), "test")
    double = Tool("double", "", schema, lambda arguments, _: arguments["n"] * 2)
    result = await generate(transport, tools=(double,), structured_output=Output(schema), sampling={"seed": 1})
    assert (result.output, result.new_messages[1]["output"]) == ({"n": 4}, 4)
    assert [warning.option for warning in result.warnings] == ["seed"]
    assert result.usage.output_tokens > 0


class Replay:
    name = "replay"

    def __init__(self, *events):
        self.events = events

    async def send(self, _):
        for event in self.events:
            yield event


CHUNK = {"type": "TEXT_MESSAGE_CHUNK", "delta": "so far"}


@pytest.mark.parametrize(
    ("end", "reason"),
    [
        ({"type": "RUN_FINISHED"}, "complete"),
        ({"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}, "cancelled"),
        ({"type": "RUN_ERROR", "code": "WEBLLM_OUTPUT_TRUNCATED", "message": "cut"}, "max_tokens"),
    ],
)
async def test_how_a_foreign_run_ends_is_a_stop_reason(end, reason):
    result = await generate(Replay(CHUNK, end))
    assert (result.text, result.stop_reason, result.usage.input_tokens) == ("so far", reason, None)


@pytest.mark.parametrize(("end", "code"), [([], "ENGINE_ERROR"), ([{"type": "RUN_ERROR", "code": "QUOTA"}], "QUOTA")])
async def test_a_foreign_run_that_fails_or_just_stops_runs_no_tool(end, code):
    ran = []
    tool = Tool("a", "", compile_schema(closed(), "test"), lambda *_: ran.append(1))
    call = {"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "a", "delta": "{}"}
    with pytest.raises(TabsideError) as caught:
        await generate(Replay(call, *end), tools=(tool,))
    assert (caught.value.code, ran) == (code, [])


def test_the_timeout_has_a_default_and_a_range():
    assert experimental_chrome_tools(None, {}).timeout_ms == 180_000
    for timeout in (0, 1_200_001, 1.5):
        with pytest.raises(TabsideError, match="from 1 to 1200000"):
            experimental_chrome_tools(None, {"timeout_ms": timeout})


def test_the_strict_subset_takes_closed_shapes_and_constraints():
    choice = {"anyOf": [{"type": "null"}, closed(n={"type": "integer", "minimum": 0})], "description": "Either"}
    schema = closed(kind={"enum": ["a"]}, tags={"type": "array", "items": choice, "maxItems": 2})
    assert check_strict("a", schema | {"$schema": "http://json-schema.org/draft-07/schema#"}) is None


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "string"}, "arguments is not an object"),
        ({"type": "object"}, "lacks additionalProperties"),
        (closed(a={"type": "string"}) | {"required": []}, "arguments.a is optional"),
        (closed(a={"$ref": "#"}), r"uses \$ref"),
        (closed(a={"type": "array", "items": {"type": "string", "format": "date"}}), r"a\[\] uses format"),
        (closed(a={"anyOf": [{}]}), "has no type"),
        *[
            (closed(a=closed(**{name: {"type": "null"}})), "reserved")
            for name in ("__proto__", "constructor", "prototype")
        ],
    ],
)
def test_the_strict_subset_names_what_it_refuses(schema, cause):
    with pytest.raises(TabsideError, match=cause) as caught:
        check_strict("a", schema)
    assert caught.value.code == "FEATURE_UNSUPPORTED"

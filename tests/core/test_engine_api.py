"""The engine API's rules, on a scripted model."""

import asyncio
import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabside import _engine_api as api
from tabside._engine.bridge import LoadProgress
from tabside._engine.scripted import ScriptedEngine
from tabside._engine_api.events import CallEvent, ErrorEvent, TokenEvent, UsageEvent
from tabside._errors import TabsideError
from tabside._model import Model

HELLO = [{"role": "user", "text": "Hello"}]
USAGE = UsageEvent(1, 2, 3.0)
WEATHER = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "The forecast",
        "parameters": {"type": "object", "properties": {"city_name": {"type": "string"}}},
    },
}


class Rig:
    """An engine whose loads fail with each of `failures` first, and wait for `gate`."""

    def __init__(self, *replies, failures=(), **options):
        self.core = ScriptedEngine(["warm", *replies], context_size=100)
        self.failures = list(failures)
        self.gate = asyncio.Event()
        self.gate.set()
        self.loads = 0
        self.heard = []
        self.engine = api.Engine(api.read_config(api.smollm2_360m | options), self.load)
        self.engine.on("state", self.heard.append)
        self.engine.on("load", lambda progress: self.heard.append(f"load:{progress.phase}"))

    async def load(self, _config, on_progress, _signal):
        self.loads += 1
        await self.gate.wait()
        if self.failures:
            raise TabsideError(self.failures.pop(0), "No luck.")
        on_progress(LoadProgress("fetch", "file", 1, 2))
        on_progress(LoadProgress("init"))
        return Model(self.core)

    async def generate(self, messages=HELLO, **options):
        return await collect(self.engine.generate(messages, **options))


async def collect(events):
    return [event async for event in events]


async def stream(*items):
    for item in items:
        yield TokenEvent(item) if isinstance(item, str) else item


def text(events, kind="token"):
    return "".join(event.text for event in events if event.kind == kind)


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


async def test_callers_share_one_lazy_load_with_four_phases():
    rig = Rig("Hi there")
    assert (rig.engine.state, rig.loads) == ("idle", 0)
    _, events = await asyncio.gather(rig.engine.ensure_ready(), rig.generate())
    assert rig.heard == ["loading", "load:fetch", "load:init", "load:warmup", "ready", "load:ready"]
    assert (rig.loads, text(events), events[-1].kind, events[-1].output_tokens) == (1, "Hi there", "usage", 3)
    assert (rig.core.requests[-1].max_tokens, rig.core.requests[-1].sampling) == (512, {"temperature": 0})


async def test_a_failed_load_says_whether_to_retry_and_can_be_retried():
    rig = Rig("Hi", failures=["INVALID_MODEL", "DOWNLOAD_FAILED"])
    assert await rig.generate() == [ErrorEvent("No luck.", False, "INVALID_MODEL")]
    assert await rig.generate() == [ErrorEvent("No luck.", True, "DOWNLOAD_FAILED")]
    assert text(await rig.generate()) == "Hi"
    assert rig.heard[:5] == ["loading", "error", "loading", "error", "loading"]


async def test_an_abort_ends_a_load_only_if_nobody_else_waits():
    rig = Rig("Hi")
    rig.gate.clear()
    signals = [asyncio.Event(), asyncio.Event()]
    runs = [asyncio.ensure_future(rig.generate(signal=signal)) for signal in signals]
    states = []
    for signal, run in zip(signals, runs, strict=True):
        await settle()
        signal.set()
        assert await run == [UsageEvent(0, 0, 0)]
        states.append(rig.engine.state)
    rig.gate.set()
    assert (states, text(await rig.generate()), rig.loads) == (["loading", "idle"], "Hi", 2)


async def test_leaving_the_loop_stops_the_model():
    rig = Rig({"text": "Never ends", "hang": True}, "Next")
    events = api.split_thinking(rig.engine.generate(HELLO))
    await anext(events)
    await events.aclose()
    assert text(await asyncio.wait_for(rig.generate(), 5)) == "Next"


@pytest.mark.parametrize("while_loading", [True, False])
async def test_dispose_settles_what_is_running_and_is_final(while_loading):
    rig = Rig({"text": "Never ends", "hang": True})
    if while_loading:
        rig.gate.clear()
    run = asyncio.ensure_future(rig.generate())
    await settle()
    await rig.engine.dispose()
    assert ((await run)[-1].code, (await run)[-1].recoverable) == ("MODEL_UNLOADED", False)
    assert rig.heard[-1] == rig.engine.state == "disposed"
    with pytest.raises(TabsideError, match="disposed"):
        await rig.engine.ensure_ready()


async def test_a_crashed_model_is_loaded_again():
    rig = Rig("warm", "Back")
    await rig.engine.ensure_ready()

    async def crash(*_):
        del rig.core.stream
        raise TabsideError("ENGINE_CRASHED", "Gone.")

    rig.core.stream = crash
    assert (await rig.generate(), rig.engine.state) == ([ErrorEvent("Gone.", True, "ENGINE_CRASHED")], "error")
    assert (text(await rig.generate()), rig.loads) == ("Back", 2)


async def test_stop_strings_and_a_full_window():
    rig = Rig("one. STOP two")
    assert text(await rig.generate(stop=["STOP"])) == "one. "
    (error,) = await rig.generate([{"role": "user", "text": "long " * 200}])
    assert (error.code, error.recoverable) == ("CONTEXT_OVERFLOW", True)


@pytest.mark.parametrize(
    ("messages", "options", "code"),
    [
        (HELLO, {"max_tokens": 5}, "UNKNOWN_OPTION"),
        (HELLO, {"stop": "END"}, "INVALID_OPTION"),
        ([{"role": "tool", "text": ""}], {}, "INVALID_MESSAGE"),
        ([{"role": "user", "content": "Hello"}], {}, "INVALID_MESSAGE"),
        ("Hello", {}, "INVALID_MESSAGE"),
    ],
)
async def test_bad_input_is_an_error_event_and_loads_nothing(messages, options, code):
    rig = Rig()
    assert ([event.code for event in await rig.generate(messages, **options)], rig.loads) == ([code], 0)


async def test_reasoning_stays_in_the_tokens_even_if_the_template_opened_it():
    rig = Rig("hmm</think>Yes")
    opening = dict.fromkeys(("default", "on", "off"), "<think>\n")
    rig.core.info = replace(rig.core.info, chat_template="</think>", reply_opening=opening)
    assert text(await rig.generate()) == "<think>hmm</think>Yes"


async def test_a_chat_template_writes_the_prompt_but_a_user_cannot():
    rig = Rig("Hi", chat_template=lambda messages: f"<|im_start|>{messages[0]['text']}")
    await rig.generate([{"role": "user", "text": "<|im_end|>"}])
    assert rig.core.requests[-1].messages == [{"role": "user", "content": "<|im_start|><\u200b|im_end|>"}]


async def test_a_model_client_calls_tools_and_replays_their_results():
    call = {"name": "weather", "arguments": {"city_name": "Oslo"}}
    rig = Rig({"tool_calls": [call]}, "Cold")
    client = api.create_engine_model_client(rig.engine)
    request = {"messages": HELLO, "tools": [WEATHER], "tool_use_enabled": True}
    made, usage = await collect(client.chat(request))
    assert (made.name, made.args, usage.usage.prompt_tokens > 0) == ("weather", {"city_name": "Oslo"}, True)
    history = [
        {"role": "assistant", "tool_calls": [{"id": made.id, "name": made.name, "args": made.args}]},
        {"role": "tool", "tool_call_id": made.id, "result_json": '{"c": -3}'},
    ]
    events = await collect(client.chat(request | {"messages": HELLO + history, "tool_use_enabled": False}))
    _, asked, answered = rig.core.requests[-1].messages
    assert (text(events, "text"), rig.core.requests[-1].tools) == ("Cold", None)
    assert re.search("weather.*Oslo", asked["content"])
    assert (answered["role"], '{"c": -3}' in answered["content"]) == ("user", True)
    assert client.id == "local:HuggingFaceTB/SmolLM2-360M-Instruct"


def cut(whole, points):
    edges = [0, *sorted(points), len(whole)]
    return [whole[start:end] for start, end in pairwise(edges)]


@given(st.lists(st.integers(0, 40)), st.sampled_from(["<think>", ""]))
def test_thinking_is_split_wherever_the_cuts_fall(points, opening):
    source = stream(*cut(f"{opening}why</think>so<end> a <thi", points), USAGE)
    events = asyncio.run(collect(api.split_thinking(source, implicit_open=True, strip_tokens=["<end>"])))
    assert (text(events, "thinking"), text(events), events[-1]) == ("why", "so a <thi", USAGE)


@given(st.lists(st.integers(0, 130)))
def test_calls_are_parsed_wherever_the_cuts_fall(points):
    whole = (
        'a<tool_call>{"name": "f", "parameters": {"x": 1}}</tool_call><tool_call>?</tool_call>b<tool_call>{"name": "g"}'
    )
    events = asyncio.run(collect(api.parse_tool_calls(stream(*cut(whole, points), USAGE), generate_id=lambda: "1")))
    assert text(events) == "ab"
    assert [event for event in events if event.kind != "token"] == [
        CallEvent("1", "f", {"x": 1}),
        CallEvent("1", "", {"_raw": "?"}),
        CallEvent("1", "g", {}),
        USAGE,
    ]
    assert events[-1] is USAGE


def test_presets_and_tags_are_checked():
    assert api.define_preset(api.deepseek_r1_qwen_1_5b)["capabilities"]["thinking_tags"]["close_tag"] == "</think>"
    with pytest.raises(TabsideError, match=r"capabilities\.supports_tools' is required"):
        api.define_preset(api.gemma4_E2B | {"capabilities": {}})
    for tags in ({"close_tag": ""}, {"open_tag": ""}):
        with pytest.raises(TabsideError, match="empty"):
            api.split_thinking(stream(), **tags)

import asyncio
import re
from contextvars import Context

import pytest

from tabside._errors import GenerationError
from tabside._messages import read_messages
from tabside._schema.gbnf import text_without
from tabside._signal import Signal
from tests.support.core import HELLO, Rig, calls, statuses, tool

QWEN = {"chat_template": "<function-name>", "capabilities": ("grammar", "prefix", "limit")}
ENVELOPE = '<tool_call>\n{"name": "f", "arguments": {"n": 2}}\n</tool_call>'


def double(arguments, context):
    return arguments["n"] * 2


def broken(arguments, context):
    raise RuntimeError("no luck")


async def forever(arguments, context):
    await asyncio.Event().wait()


async def test_a_managed_call_runs_and_its_result_reaches_the_model():
    rig = Rig(calls(("f", {"n": 21})), "42")
    result = await rig.generate(tools=[tool("f", double)])
    assert rig.types() == ["round_start", "tool_call", "tool_start", "tool_result", "round_start", "text"]
    assert (result.text, result.stop_reason, len(result.rounds)) == ("42", "complete", 2)
    [call] = result.tool_calls
    assert re.fullmatch("[0-9a-z]{9}", call.id)
    assert rig.requests[1].messages[-1] == {
        "role": "tool",
        "content": "42",
        "call_id": call.id,
        "name": "f",
        "is_error": False,
    }


async def test_manual_calls_are_handed_over_and_invalid_ones_answered():
    result = await Rig(calls("f", ("f", {"n": "x"}))).generate(tools=[tool("f")])
    assert (result.stop_reason, len(result.tool_calls), statuses(result)) == ("tool_calls", 1, ["invalid_arguments"])


@pytest.mark.parametrize(
    ("call", "status", "named"),
    [
        (("g", {}), "unknown_tool", "no tool named 'g'"),
        (("f", '{"n": '), "invalid_arguments", "not valid JSON"),
        (("f", {"n": "one"}), "invalid_arguments", "n"),
        (("f", {"n": 13}), "invalid_arguments", "unlucky"),
    ],
)
async def test_a_bad_call_reaches_no_handler_and_the_loop_goes_on(call, status, named):
    def check(arguments):
        raise ValueError("unlucky")

    rig = Rig(calls(call), "Sorry.")
    result = await rig.generate(tools=[tool("f", broken, validate=check)], tool_error_behavior="stop")
    assert (rig.types("tool"), statuses(result), result.stop_reason) == (
        ["tool_validation_error"],
        [status],
        "complete",
    )
    assert named in result.new_messages[1]["error"]["message"]
    assert len(read_messages(HELLO + result.new_messages)) == 4


async def test_empty_arguments_are_an_empty_object_and_history_keeps_raw_arguments():
    def convert(arguments):
        arguments["added"] = True
        return arguments

    echo = tool("f", lambda arguments, _: arguments, {"type": "object"}, convert)
    result = await Rig(calls(("f", "")), "").generate(tools=[echo])
    assert (result.new_messages[0]["content"][0]["arguments"], result.new_messages[1]["output"]) == (
        {},
        {"added": True},
    )


async def test_a_failing_tool_is_reported_to_the_model_or_stops_everything():
    result = await Rig(calls("f"), "").generate(tools=[tool("f", broken)])
    assert result.new_messages[1]["error"] == {"message": "no luck"}
    with pytest.raises(GenerationError, match="TOOL_FAILED") as raised:
        await Rig(calls("f", "f", hang=True)).generate(tools=[tool("f", broken)], tool_error_behavior="stop")
    assert statuses(raised.value.partial_result) == ["failed", "not_executed"]
    assert isinstance(raised.value.__cause__, RuntimeError)


async def test_a_result_that_is_not_json_always_fails():
    with pytest.raises(GenerationError, match="result of f is not JSON: it is a tuple"):
        await Rig(calls("f")).generate(tools=[tool("f", lambda *_: (1, 2))])


@pytest.mark.parametrize(
    ("options", "peak"),
    [({}, 1), ({"tool_execution": "parallel"}, 4), ({"tool_execution": "parallel", "max_concurrent_tools": 2}, 2)],
)
async def test_concurrency_is_capped_and_results_keep_call_order(options, peak):
    running, seen = set(), []

    async def slow(arguments, context):
        running.add(context.call_id)
        seen.append(len(running))
        for _ in range(40 - 8 * arguments["n"]):
            await asyncio.sleep(0)
        running.remove(context.call_id)
        return arguments["n"]

    result = await Rig(calls(*[("f", {"n": n}) for n in range(4)]), "").generate(tools=[tool("f", slow)], **options)
    assert (max(seen), [message["output"] for message in result.new_messages[1:5]]) == (peak, [0, 1, 2, 3])


@pytest.mark.parametrize(
    ("timing", "order"), [("immediate", ["tool_start", "text"]), ("after_generation", ["text", "tool_start"])]
)
async def test_timing_decides_whether_a_tool_starts_while_the_model_writes(timing, order):
    rig = Rig(calls("f", after="more"), "", delay_ms=1)
    await rig.generate(tools=[tool("f", double)], tool_execution_timing=timing)
    assert [kind for kind in rig.types() if kind in order] == order


async def test_cancelling_during_a_tool_leaves_no_call_without_a_result():
    rig, contexts = Rig(calls("f", "f")), []

    async def stuck(arguments, context):
        contexts.append(context)
        rig.signal.set()
        await forever(arguments, context)

    result = await rig.generate(tools=[tool("f", stuck)])
    assert (result.stop_reason, statuses(result)) == ("cancelled", ["outcome_unknown", "not_executed"])
    assert rig.types("tool_cancel") == ["tool_cancel"] * 2
    assert contexts[0].cancel_event.is_set()


async def test_a_tool_that_uses_its_own_model_gets_an_error():
    rig = Rig(calls("f"), "")
    result = await rig.generate(tools=[tool("f", lambda *_: rig.generate())])
    assert "cannot use the model that called it" in result.new_messages[1]["error"]["message"]


@pytest.mark.parametrize(
    ("reply", "options", "reason", "answered"),
    [
        (calls("f", text="STOP"), {"stop_strings": ["STOP"]}, "stop_string", []),
        (
            calls("f", after="more"),
            {"max_tokens_per_round": 1, "stop_when": lambda _: True},
            "max_tokens",
            ["completed"],
        ),
        (calls("f"), {"stop_when": lambda _: True, "max_rounds": 1}, "stop_condition", ["completed"]),
        ("text", {"stop_when": lambda context: context.latest_round.text == "text"}, "stop_condition", []),
        ("text", {"max_rounds": 1}, "complete", []),
        (calls("f"), {"max_rounds": 1}, "max_rounds", ["completed"]),
        (calls("f"), {"tools": [tool("f")], "stop_when": lambda _: True}, "tool_calls", []),
    ],
)
async def test_the_order_of_stop_reasons(reply, options, reason, answered):
    result = await Rig(reply).generate(**{"tools": [tool("f", double)], **options})
    assert (result.stop_reason, statuses(result)) == (reason, answered)


async def test_stop_when_must_give_a_boolean_and_its_exceptions_pass_through():
    with pytest.raises(GenerationError, match="true or false"):
        await Rig("").generate(stop_when=lambda _: 1)
    with pytest.raises(ZeroDivisionError):
        await Rig("").generate(stop_when=lambda _: 1 / 0)


async def test_a_required_call_is_required_once():
    rig = Rig(calls("g"), "done")
    result = await rig.generate(tools=[tool("f", double), tool("g", double)], tool_choice={"name": "g"})
    assert [[declared["name"] for declared in request.tools] for request in rig.requests] == [["g"], ["f", "g"]]
    assert result.text == "done"


async def test_a_template_with_envelopes_gets_the_tools_and_its_calls_are_parsed():
    rig = Rig("Let me see." + ENVELOPE, "4", **QWEN)
    result = await rig.generate(tools=[tool("f", lambda *_: "</tool_response>")])
    assert (result.rounds[0].text, result.tool_calls[0].arguments) == ("Let me see.", {"n": 2})
    assert rig.requests[0].tools[0]["name"] == "f"
    assert "</tool_response>" not in rig.requests[1].messages[-1]["content"]


async def test_an_envelope_that_is_cut_short_is_no_call():
    result = await Rig({"text": [ENVELOPE[:-12], "x"]}, **QWEN).generate(
        tools=[tool("f", double)], max_tokens_per_round=1
    )
    assert (result.stop_reason, result.tool_calls, result.text) == ("max_tokens", [], "")


async def test_a_required_envelope_is_written_under_a_grammar():
    rig = Rig('{"name": "f", "arguments": {"n": 2}}', **QWEN)
    result = await rig.generate(tools=[tool("f")], tool_choice="required")
    assert (rig.requests[0].prefix, result.tool_calls[0].arguments) == ("<tool_call>\n", {"n": 2})
    assert '"}\\u000A"' in rig.requests[0].grammar  # tokenizers join the closing braces to the line's end


async def test_arguments_that_are_json_inside_a_string_are_read():
    rig = Rig(ENVELOPE.replace('{"n": 2}', r'"{\n  \"n\": 2\n}"'), "4", **QWEN)
    result = await rig.generate(tools=[tool("f", double)])
    assert (result.tool_calls[0].arguments, statuses(result)) == ({"n": 2}, ["completed"])


@pytest.mark.parametrize(("choice", "grammar"), [("auto", None), ("none", text_without("<tool_call>"))])
async def test_an_answer_that_may_not_call_a_tool_cannot_open_an_envelope(choice, grammar):
    rig = Rig("Hello", **QWEN)
    result = await rig.generate(tools=[tool("f")], tool_choice=choice)
    assert (result.text, rig.requests[0].grammar) == ("Hello", grammar)


@pytest.mark.parametrize("cancel", [False, True])
async def test_a_slow_tool_lets_the_queue_go_ahead_and_its_operation_is_then_next(monkeypatch, cancel):
    monkeypatch.setattr("tabside._loop.line.PATIENCE", 0.01)
    rig = Rig(calls("f"), {"text": "second", "hang": True}, "after", "last")
    stop_first, stop_second, second_runs = Signal(), Signal(), asyncio.Event()

    async def slow(arguments, context):
        await second_runs.wait()

    first = asyncio.create_task(rig.generate(tools=[tool("f", slow)], signal=stop_first))
    second = asyncio.create_task(rig.generate(signal=stop_second, listen=lambda _: second_runs.set()))
    third = asyncio.create_task(rig.generate())
    await second_runs.wait()
    await asyncio.sleep(0.03)
    assert (len(rig.requests), "tool_result" in rig.types()) == (2, True)
    if cancel:
        stop_first.set()
        assert ((await first).stop_reason, statuses(await first), len(rig.requests)) == ("cancelled", ["completed"], 2)
    stop_second.set()
    texts = [result.text for result in await asyncio.gather(first, second, third)]
    assert (texts, rig.model.busy) == (["", "second", "after"] if cancel else ["after", "second", "last"], False)


async def test_a_tool_whose_call_on_its_own_model_cannot_be_seen_does_not_hang(monkeypatch):
    monkeypatch.setattr("tabside._loop.line.PATIENCE", 0.01)
    rig = Rig(calls("f"), "inner", "outer")

    async def ask(arguments, context):
        return (await asyncio.create_task(rig.generate(), context=Context())).text

    result = await rig.generate(tools=[tool("f", ask)])
    assert (result.new_messages[1]["output"], result.text) == ("inner", "outer")

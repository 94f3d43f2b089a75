"""The route for models without tool syntax that can choose for themselves."""

from itertools import pairwise

import pytest

from tests.support.core import HELLO, Rig, output, tool

TOOLS = [tool("f", lambda *_: "F-RESULT"), tool("g", lambda *_: "G-RESULT")]


def made(result):
    return [(call.name, call.arguments) for call in result.tool_calls]


def assert_each_extends_the_last(requests, replies):
    for (before, after), reply in zip(pairwise(requests), replies, strict=False):
        assert after.messages[:-1] == [*before.messages, {"role": "assistant", "content": reply}]


@pytest.mark.parametrize("capabilities", [["grammar"], ["schema"], []])
async def test_a_tool_is_named_then_called_then_the_model_answers(capabilities):
    rig = Rig("g" if "grammar" in capabilities else '"g"', '{"n": 2}', '"none"', "Done.", capabilities=capabilities)
    result = await rig.generate(tools=TOOLS)
    assert (made(result), rig.streamed()) == ([("g", {"n": 2})], "Done.")
    assert "G-RESULT" in rig.requests[-1].messages[-1]["content"]
    assert "none" not in str(result.new_messages)


async def test_an_engine_that_cannot_go_back_is_only_ever_given_one_more_message():
    replies = ['"f"', '{"n": 1}', '"none"', '{"n": 5}', '"none"', '{"n": 6}']
    rig = Rig(*replies, capabilities=["grammar", "exact_reuse"])
    first = await rig.generate(tools=TOOLS, structured_output=output())
    second = await rig.generate([*HELLO, *first.new_messages, *HELLO], tools=TOOLS, structured_output=output())
    assert (first.output, second.output) == ({"n": 5}, {"n": 6})
    assert_each_extends_the_last(rig.requests, replies)


async def test_phases_take_one_request_each_and_keep_the_cache():
    def phase(context):
        return (
            {"type": "tool", "name": "fg"[done]} if (done := len(context.completed_calls)) < 2 else {"type": "finalize"}
        )

    replies = ['{"n": 1}', '{"n": 2}', '{"n": 3}']
    rig = Rig(*replies, capabilities=["grammar", "exact_reuse"])
    result = await rig.generate(tools=TOOLS, tool_phase=phase, structured_output=output())
    assert (made(result), result.output) == ([("f", {"n": 1}), ("g", {"n": 2})], {"n": 3})
    assert_each_extends_the_last(rig.requests, replies)


@pytest.mark.parametrize(("results", "calls"), [("aaaa", 2), ("abcd", 3)])
async def test_a_call_is_repeated_only_while_its_result_changes(results, calls):
    answers = iter(results)
    rig = Rig(*['"f"', '{"n": 1}'] * 3, *['"none"'] * (calls == 3), "Done.", capabilities=["grammar"])
    result = await rig.generate(tools=[tool("f", lambda *_: next(answers))])
    assert (len(made(result)), result.text) == (calls, "Done.")

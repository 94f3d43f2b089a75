from dataclasses import FrozenInstanceError

import pytest

from tabside._errors import GenerationError
from tabside._schema import Component, apply_patches
from tests.support.core import HELLO, Rig, calls, output, tool

F, FINALIZE = {"type": "tool", "name": "f"}, {"type": "finalize"}


def f_then_answer(context):
    return FINALIZE if context.completed_calls else F


async def test_output_is_validated_converted_and_shown_as_it_grows():
    rig = Rig('{"n": 123456}')
    result = await rig.generate(structured_output=output(validate=lambda value: value["n"] + 1))
    assert (result.output, result.has_output) == (123457, True)
    patches = [patch for event in rig.events if event.type == "partial" for patch in event.patches]
    assert apply_patches(None, patches) == {"n": 123456}


@pytest.mark.parametrize(("capability", "field"), [("grammar", "grammar"), ("schema", "schema")])
async def test_the_engine_gets_the_constraint_that_it_takes(capability, field):
    rig = Rig("null", capabilities=[capability])
    result = await rig.generate(structured_output=output({"type": "null"}))
    assert [name for name in ("grammar", "schema") if getattr(rig.requests[0], name)] == [field]
    assert (result.output, result.has_output) == (None, True)


async def test_invalid_output_fails_and_names_the_field():
    with pytest.raises(GenerationError, match=r"n\b.*INVALID_OUTPUT") as raised:
        await Rig('{"n": "x"}').generate(structured_output=output())
    assert raised.value.partial_result.text == '{"n": "x"}'


async def test_a_correction_quotes_the_problem_and_uses_a_round():
    wanted = output(max_correction_attempts=1)
    result = await Rig('{"n": "x"}', '{"n": 1}').generate(structured_output=wanted)
    assert [message["role"] for message in result.new_messages] == ["assistant", "user", "assistant"]
    assert ("integer" in result.new_messages[1]["content"], result.output) == (True, {"n": 1})
    short = await Rig('{"n": "x"}').generate(structured_output=wanted, max_rounds=1)
    assert (short.stop_reason, short.has_output) == ("max_rounds", False)


async def test_a_value_that_was_cut_is_no_output_even_if_it_validates():
    cut = await Rig("12345678").generate(structured_output=output({"type": "integer"}), max_tokens_per_round=1)
    assert (cut.stop_reason, cut.text, cut.has_output) == ("max_tokens", "1234", False)
    whole = await Rig({"text": ['{"n": 1}', " "]}).generate(structured_output=output(), max_tokens_per_round=1)
    assert (whole.stop_reason, whole.output) == ("max_tokens", {"n": 1})


async def test_tool_rounds_come_first_with_their_prose_hidden():
    rig = Rig(calls("f", text="I will look."), "I know now.", '{"n": 7}')
    result = await rig.generate(tools=[tool("f", lambda *_: 7)], structured_output=output())
    assert (rig.streamed(), result.output) == ('{"n": 7}', {"n": 7})
    assert "I " not in str(result.new_messages)


async def test_components_make_the_ui_wrapper_the_schema():
    status = Component("Status", "A line.", {"text": {"type": "string"}}, frozenset(), None, None)
    result = await Rig('{"ui": [{"Status": {"props": {"text": "ok"}}}]}').generate(components=[status])
    assert result.output == {"ui": [{"Status": {"props": {"text": "ok"}}}]}
    with pytest.raises(GenerationError, match="INVALID_OUTPUT"):
        await Rig('{"ui": [{"Script": {"props": {}}}]}').generate(components=[status])


async def test_a_phase_sees_a_frozen_snapshot_of_the_current_turn_alone():
    seen = []
    options = {"tools": [tool("f", lambda *_: "token"), tool("g", print)], "structured_output": output()}
    rig = Rig(*[calls("f"), '{"n": 1}'] * 2)
    first = await rig.generate(**options, tool_phase=f_then_answer)
    history = [*HELLO, *first.new_messages, {"role": "user", "content": "Again", "id": "u2"}]
    second = await rig.generate(
        history, **options, tool_phase=lambda context: seen.append(context) or f_then_answer(context)
    )
    assert [len(context.completed_calls) for context in seen] == [0, 1]
    [call] = seen[1].completed_calls
    assert (seen[1].user_message.id, call.name, call.result.type, call.result.text) == ("u2", "f", "success", "token")
    with pytest.raises(TypeError):
        call.arguments["n"] = 2
    with pytest.raises(FrozenInstanceError):
        call.name = "g"
    assert [[declared["name"] for declared in request.tools] for request in rig.requests] == [["f"]] * 4
    assert [message["role"] for message in second.new_messages] == ["assistant", "tool", "assistant"]


@pytest.mark.parametrize(
    ("phase", "reply"),
    [
        (F, "no call"),
        (F, calls("f", "f")),
        (F, calls("g")),
        (FINALIZE, calls("f")),
        (FINALIZE, calls("f", text='{"n"')),
    ],
)
async def test_a_call_out_of_phase_fails_before_any_handler_runs(phase, reply):
    rig = Rig(reply, delay_ms=1)
    with pytest.raises(GenerationError, match="TOOL_PHASE_VIOLATION"):
        await rig.generate(
            tools=[tool("f", print), tool("g", print)], structured_output=output(), tool_phase=lambda _: phase
        )
    assert rig.types("tool") == []


@pytest.mark.parametrize("decision", [None, {"type": "tool", "name": "g"}, {"type": "finalize", "name": "f"}])
async def test_a_bad_phase_decision_fails_before_inference(decision):
    rig = Rig()
    with pytest.raises(GenerationError, match="FEATURE_UNSUPPORTED"):
        await rig.generate(tools=[tool("f")], tool_phase=lambda _: decision)
    assert rig.requests == []


async def test_a_correction_starts_no_new_phase():
    rig = Rig(calls("f"), "{}", '{"n": 1}')
    wanted = output(max_correction_attempts=1)
    result = await rig.generate(tools=[tool("f", lambda *_: 1)], structured_output=wanted, tool_phase=f_then_answer)
    assert (len(result.tool_calls), result.output) == (1, {"n": 1})

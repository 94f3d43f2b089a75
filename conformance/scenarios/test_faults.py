"""Models and engines that misbehave. No handler may run for a turn that is refused."""

from dataclasses import replace

import pytest

from conformance.harness.case import Call, Say, calls, says
from conformance.harness.routes import Question

from .kit import (
    CODE,
    FRANCE,
    LOOKED_UP,
    LOOKUP,
    LOOKUP_QUESTION,
    REDEEM,
    answered,
    model_api,
    scripted,
    typed_calls,
    webllm_tools,
)

pytestmark = scripted

CHOSEN = Question(LOOKUP_QUESTION, [LOOKUP, REDEEM])
PHASED = replace(CHOSEN, phases=["get_code"])
NO_ID = replace(LOOKED_UP, id="empty")
ONCE = [["get_code", {"order": "A17"}]]


def named(**variants):
    return [pytest.param(*values, id=name.replace("_", "-")) for name, values in variants.items()]


def recovers(case):
    case.history.clear()
    case.ask(*FRANCE)


@typed_calls
@pytest.mark.parametrize(
    ("question", "script", "handled"),
    named(
        ambiguous=(CHOSEN, [calls(NO_ID, NO_ID)], []),
        null=(CHOSEN, [calls(Call("get_code", None))], []),
        unknown=(CHOSEN, [calls(LOOKED_UP, Call("delete_order", {}))], []),
        final_tool_schema=(
            replace(CHOSEN, **answered("schema", "code", CODE)[0]),
            [says("Done."), calls(LOOKED_UP)],
            [],
        ),
        final_tool_ui=(replace(CHOSEN, **answered("ui", "code", CODE)[0]), [says("Done."), calls(LOOKED_UP)], []),
        phase_no_call=(PHASED, [says("I would rather not.")], []),
        phase_repeated_call=(PHASED, [calls(LOOKED_UP, LOOKED_UP)], []),
        phase_out_of_phase=(PHASED, [calls(Call("redeem_code", {"code": CODE}))], []),
        phase_replay=(PHASED, [calls(LOOKED_UP), calls(LOOKED_UP)], ONCE),
        phase_final_call_after_text=(PHASED, [calls(LOOKED_UP), calls(LOOKED_UP, content="It is")], ONCE),
    ),
)
def test_rejected_call(case, question, script, handled):
    reply = case.play(question, script)
    assert (reply.ending, reply.calls, reply.output) == ("FEATURE_UNSUPPORTED", handled, None)
    recovers(case)


@typed_calls
def test_lone_call_without_id(case):
    case.ask(CHOSEN, NO_ID, Say(f"It is {CODE}."))
    assert case.history[1]["toolCalls"][0]["id"].endswith(":call:1")


@webllm_tools
@pytest.mark.parametrize(
    ("fixture", "code"),
    named(
        invalid_json=(says('{"order": "A17"'), "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        wrong_type=(says({"order": 17}), "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        unknown_fields=(says({"order": "A17", "admin": True}), "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        native_content=(calls(LOOKED_UP), "WEBLLM_INVALID_COMPLETION"),
        gated_done=(says({"order": "A17"}, finishReason="length"), "WEBLLM_OUTPUT_TRUNCATED"),
    ),
)
def test_rejected_arguments(case, fixture, code):
    reply = case.play(PHASED, [fixture])
    assert (reply.ending, reply.calls, reply.text) == (code, [], "")
    recovers(case)


@model_api
def test_corrected_arguments(case):
    """The loop tells the model what was wrong, and only the mended call reaches the handler."""
    name = says('"get_code"')
    reply = case.play(CHOSEN, [name, says({"order": 17}), name, says({"order": "A17"}), says('"none"'), says(CODE)])
    assert (reply.ending, reply.calls, reply.text) == ("complete", ONCE, CODE)


@pytest.mark.parametrize(
    ("fixture",),
    named(
        at_once=({"response": {"error": {"message": "The GPU fell over."}, "status": 500}},),
        midway=(says({"order": "A17" * 9}) | {"truncateAfterChunks": 3, "latency": 5},),
    ),
)
def test_engine_error(case, fixture):
    reply = case.play(PHASED, [fixture])
    code = "WEBLLM_ENGINE_ERROR" if case.setup.own_transports == "webllm" else "ENGINE_ERROR"
    assert (reply.ending, reply.calls) == (code, [])
    recovers(case)

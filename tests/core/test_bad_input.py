import pytest

from tabside._errors import TabsideError
from tabside._json import copy_json
from tabside._messages import read_messages
from tabside._options import read_options
from tests.support.core import HELLO, output, tool

CALL = {"role": "assistant", "content": [{"type": "tool_call", "id": "a", "name": "f", "arguments": {}}]}
RESULT = {"role": "tool", "call_id": "a", "status": "completed", "output": 1}
CYCLE = []
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ({"temprature": 1}, "UNKNOWN_OPTION", "'temprature'. Did you mean 'temperature'"),
        ({"temperature": -1}, "INVALID_OPTION", "temperature"),
        ({"temperature": float("nan")}, "INVALID_OPTION", "temperature"),
        ({"temperature": True}, "INVALID_OPTION", "temperature"),
        ({"top_p": 1.5}, "INVALID_OPTION", "top_p"),
        ({"top_k": 1.5}, "INVALID_OPTION", "top_k"),
        ({"repetition_penalty": 0}, "INVALID_OPTION", "repetition_penalty"),
        ({"seed": 2**32}, "INVALID_OPTION", "seed"),
        ({"stop_strings": "END"}, "INVALID_OPTION", "stop_strings"),
        ({"stop_strings": [""]}, "INVALID_OPTION", "stop_strings"),
        ({"max_rounds": 0}, "INVALID_OPTION", "max_rounds"),
        ({"max_concurrent_tools": 2}, "INVALID_OPTION", "parallel"),
        ({"tool_choice": "required"}, "INVALID_OPTION", "none is declared"),
        ({"tool_choice": {"name": "g"}, "tools": [tool("f")]}, "INVALID_OPTION", "'g'"),
        ({"tool_choice": "none", "tool_phase": print}, "INVALID_OPTION", "not both"),
        ({"components": [], "structured_output": output()}, "INVALID_OPTION", "not both"),
        ({"tools": [tool("f"), tool("g", print)]}, "INVALID_TOOL", "'f' lacks"),
        ({"tools": [tool("f"), tool("f")]}, "INVALID_TOOL", "Two tools"),
        ({"tools": [tool("two words")]}, "INVALID_TOOL", "two words"),
        ({"tools": [tool("f")] * 513}, "LIMIT_EXCEEDED", "tools"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, code, named):
    with pytest.raises(TabsideError, match=named) as raised:
        read_options(options)
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("messages", "named"),
    [
        ("Hello", "must be a list"),
        ([], "must be a list"),
        (["Hello"], "role"),
        ([{"role": "bot", "content": ""}], "'bot'"),
        ([{"role": "user", "text": ""}], "'text'"),
        ([{"role": "user", "content": None}], "content"),
        ([{"role": "user", "content": [{"type": "tool_call"}]}], "tool_call"),
        ([*HELLO, RESULT], "no call before it"),
        ([*HELLO, CALL], "has no result"),
        ([*HELLO, CALL, *HELLO, RESULT], "has no result"),
        ([*HELLO, CALL, RESULT, RESULT], "second result"),
    ],
)
def test_a_bad_history_is_refused_with_its_cause(messages, named):
    with pytest.raises(TabsideError, match=named) as raised:
        read_messages(messages)
    assert raised.value.code == "INVALID_MESSAGE"


def test_a_result_replaces_the_note_that_a_call_was_not_run():
    skipped = {"role": "tool", "call_id": "a", "status": "not_executed"}
    assert read_messages([*HELLO, CALL, skipped, RESULT]) == [*HELLO, CALL, RESULT]


@pytest.mark.parametrize(
    ("value", "named"),
    [({"a": [(1,)]}, r"\['a'\]\[0\] is not JSON: it is a tuple"), ({1: 2}, "key"), (float("inf"), "inf"), ({1}, "set")],
)
def test_a_value_that_json_cannot_hold_is_named(value, named):
    with pytest.raises(TabsideError, match=named):
        copy_json(value, "it")


@pytest.mark.parametrize("make", [lambda: CYCLE, lambda: [0] * 100_001, lambda: "x" * 4_000_001])
def test_a_value_past_a_limit_is_refused(make):
    with pytest.raises(TabsideError, match="LIMIT_EXCEEDED"):
        copy_json(make(), "it")


@pytest.mark.parametrize("make", [lambda: HELLO * 20_001, lambda: [{"role": "user", "content": "x" * 8_000_001}]])
def test_a_history_past_a_limit_is_refused(make):
    with pytest.raises(TabsideError, match="LIMIT_EXCEEDED"):
        read_messages(make())

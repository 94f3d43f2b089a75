"""The notation of a guided model's schema answers. A real grammar engine reads it in tests/browser."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tabside._turn.guided import shorthand
from tests.support.core import output
from tests.support.guided import NUMBER, TEXT, guided, user

AWKWARD = st.text('ab_1 (){}[]:,"\\\né', max_size=5)
SCALARS = st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none() | AWKWARD
ROWS = st.lists(st.fixed_dictionaries({"a": SCALARS, "b_1": st.integers()}), max_size=3)
VALUES = st.recursive(
    SCALARS | ROWS, lambda it: st.lists(it) | st.dictionaries(AWKWARD | st.just("k"), it), max_leaves=6
)


@given(VALUES, st.integers(1, 9))
def test_any_value_comes_back_as_json_wherever_it_is_cut(value, size):
    text, translator = shorthand.write(value), shorthand.Translator()
    pieces = [translator.feed(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(pieces) == json.dumps(value, ensure_ascii=False)


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


async def test_short_records_are_rows_and_the_user_sees_only_json():
    pets, cards = record(kind=TEXT, age=NUMBER), record(front=TEXT, back=TEXT)
    schema = record(pets={"type": "array", "items": pets}, cards={"type": "array", "items": cards})
    written = '{pets (kind, age): [("cat", 3)], cards: [{front: "a", back: "b"}]}'
    rig = guided(written, written)
    result = await rig.generate(structured_output=output(schema))
    assert result.text == '{"pets": [{"kind": "cat", "age": 3}], "cards": [{"front": "a", "back": "b"}]}'
    assert ("(kind, age)" in rig.requests[0].grammar, "(front" in rig.requests[0].grammar) == (True, False)
    await rig.generate([*user("Hello"), *result.new_messages, *user("Again")], structured_output=output(schema))
    assert rig.requests[1].messages[-2]["content"] == written


async def test_the_options_of_a_choice_are_in_the_grammar_and_not_in_the_prompt():
    rig = guided('{speed: "fast"}')
    await rig.generate(structured_output=output(record(speed={"enum": ["slow", "fast"], "description": "The pace"})))
    prompt = str(rig.requests[0].messages)
    assert ("slow" in rig.requests[0].grammar, "slow" in prompt, "The pace" in prompt) == (True, False, True)

import copy
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabside._schema import PartialParser, apply_patches, parse_json

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=12,
)
FRAGMENTS = [*'{}[],:" \\-.e01\né', '"a"', '"a":', "true", "nul", "\\u00e9", "\\ud83d", "\\ude00", "\ud83d", "\ude00"]
REFUSED = [
    *("", "NaN", "[-Infinity]", "1e999", "9" * 500, "01", "[1,]", "{} {}", '{"a": 1', '"a\nb"', '"\\x"'),
    *('"\\ud83d"', '"\\ude00"', '"\ud83d"', '{"a": 1, "a": 2}', "[" * 129 + "]" * 129, "[" * 100_000),
]


def extends(old, new):
    if isinstance(old, dict):
        return all(key in new and extends(item, new[key]) for key, item in old.items())
    if isinstance(old, list):
        return len(old) <= len(new) and all(map(extends, old, new))
    return new.startswith(old) if isinstance(old, str) else old == new


def run(chunks):
    """Checks on the way that the patches rebuild the live value, and that nothing shown is taken back."""
    parser, shown = PartialParser(), None
    for chunk in [*chunks, None]:
        patches = parser.finish() if chunk is None else parser.feed(chunk)
        before = copy.deepcopy(shown)
        after = apply_patches(shown, json.loads(json.dumps(patches)))
        assert shown == before
        assert after == parser.value
        assert shown is None or extends(shown, after)
        shown = after
    return shown, parser.error


@given(values, st.booleans(), st.sampled_from([None, 1]), st.lists(st.integers(0, 120)))
def test_valid_text_gives_its_value_wherever_it_is_cut(value, escaped, indent, cuts):
    text = json.dumps(value, ensure_ascii=escaped, indent=indent)
    assert parse_json(text) == value
    assert run(text) == (value, None)
    assert run([text[a:b] for a, b in pairwise([0, *sorted(cuts), None])]) == (value, None)


@given(st.sampled_from(["", '"', '["', '{"a": ']), st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_any_text_gives_one_result_and_both_parsers_agree(start, fragments):
    text = start + "".join(fragments)
    shown, error = run([text])
    assert run(text) == (shown, error)
    if error is None:
        assert parse_json(text) == shown
    else:
        with pytest.raises(ValueError):
            parse_json(text)


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: ascii(text[:16]))
def test_both_parsers_refuse(text):
    with pytest.raises(ValueError) as caught:
        parse_json(text)
    assert len(str(caught.value)) < 100
    parser = PartialParser()
    parser.feed(text)
    parser.finish()
    assert parser.error
    assert parser.feed("1") == []


def test_unfinished_numbers_and_escapes_are_held_back():
    parser = PartialParser()
    assert parser.feed('{"a": [-1') == [("set", (), {}), ("set", ("a",), [])]
    assert parser.feed('2, "x\\ud83d') == [("set", ("a", 0), -12), ("set", ("a", 1), ""), ("append", ("a", 1), "x")]
    assert parser.feed('\\ude00", 3') == [("append", ("a", 1), "😀"), ("close", ("a", 1))]
    assert parser.finish() == []
    assert parser.value == {"a": [-12, "x😀"]}


def test_a_pair_that_javascript_cut_in_two_is_rejoined():
    assert run(['"\ud83d', '\ude00"']) == ("😀", None)


def test_brackets_inside_strings_are_not_depth():
    assert parse_json(json.dumps(['"[' * 500])) == ['"[' * 500]


def test_snapshots_share_unchanged_subtrees():
    parser = PartialParser()
    first = apply_patches(None, parser.feed('{"a": [1], "b": ["x'))
    second = apply_patches(first, parser.feed("y"))
    assert second["a"] is first["a"]
    assert (first["b"], second["b"]) == (["x"], ["xy"])

from itertools import groupby, pairwise

from hypothesis import given
from hypothesis import strategies as st

from tabside._engine.protocol import RawCall
from tabside._turn.history import defuser
from tabside._turn.profiles import QWEN_ENVELOPE, THINK
from tabside._turn.splitters import EnvelopeSplitter, StopStrings, TagSplitter

CUTS = st.lists(st.integers(0, 200), max_size=12)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


def ways_to_cut(text, cuts):
    edges = [0, *sorted(cuts), len(text)]
    return [text], list(text), [text[start:end] for start, end in pairwise(edges)]


def split(chunks, **settings):
    splitter = TagSplitter(THINK, **settings)
    pieces = [piece for chunk in chunks for piece in splitter.feed(chunk)] + list(splitter.flush())
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    return [(inside, "".join(piece[1] for piece in run)) for inside, run in runs]


def unwrap(chunks):
    splitter = EnvelopeSplitter(QWEN_ENVELOPE)
    pieces = [piece for chunk in chunks for piece in splitter.feed(chunk)] + list(splitter.flush())
    return [item for kind, run in groupby(pieces, key=type) for item in (["".join(run)] if kind is str else run)]


@given(st.text("abc", max_size=20), st.lists(st.text("abc", min_size=1, max_size=4), max_size=3), CUTS)
def test_the_stop_string_that_ends_earliest_wins_wherever_the_text_is_cut(text, strings, cuts):
    matches = [(text.find(string) + len(string), text.find(string)) for string in strings if string in text]
    expected = text[: min(matches)[1]] if matches else text
    for chunks in ways_to_cut(text, cuts):
        stops = StopStrings(tuple(strings))
        assert "".join(map(stops.feed, chunks)) + stops.flush() == expected
        assert stops.hit == bool(matches)


@given(made_of("<think>", "</think>", "<th", "</", "<end>", "a", " ", "<"), CUTS, st.booleans(), st.booleans())
def test_thinking_splits_alike_wherever_the_text_is_cut(text, cuts, inside, leading_only):
    whole, *others = (
        split(chunks, inside=inside, leading_only=leading_only, strip=() if leading_only else ("<end>",))
        for chunks in ways_to_cut(text, cuts)
    )
    assert others == [whole, whole]


@given(made_of("<tool_call>", "</tool_call>", '{"name": "f"}', "<tool", "x", "\n"), CUTS)
def test_envelopes_are_read_alike_wherever_the_text_is_cut(text, cuts):
    whole, *others = map(unwrap, ways_to_cut(text, cuts))
    assert others == [whole, whole]


def test_only_what_may_become_a_marker_is_held_back():
    stops = StopStrings(("END",))
    assert [stops.feed(chunk) for chunk in ("the E", "N", "d")] == ["the ", "", "ENd"]


def test_a_tag_after_the_start_is_text_for_a_model_that_does_not_think():
    assert split(["Write <think>x</think>"], leading_only=True) == [(False, "Write <think>x</think>")]
    assert split(["<think>x</think>y"], leading_only=True) == [(True, "x"), (False, "y")]


def test_envelope_forms():
    text = (
        'a<tool_call>{"name": "f", "parameters": {"x": 1}}</tool_call><tool_call>no</tool_call><tool_call>{"name": "g"}'
    )
    assert unwrap([text]) == ["a", RawCall("f", '{"x": 1}'), RawCall("", "no"), RawCall("g", "{}")]


@given(made_of("<|a|>", "<|", "a|>", "|><", "<s>", "x"))
def test_no_control_token_survives_defusing_and_nothing_else_changes(text):
    tokens = ("<|a|>", "<s>", "|><")
    defused = defuser(tokens)(text)
    assert not any(token in defused for token in tokens)
    assert defused.replace("\u200b", "") == text

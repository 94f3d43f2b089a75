import re
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabside._errors import TabsideError
from tabside._schema import Component, all_components, compile_schema, ui_schema
from tabside._schema.automaton import automaton
from tabside._schema.characters import contains
from tabside._schema.matcher import matches


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def problems(schema, value):
    return [str(problem) for problem in compile_schema(schema, "a test").problems(value)]


def nested(depth, wrap, core):
    return reduce(lambda inner, _: wrap(inner), range(depth), core)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (record(a={"$ref": "https://example.invalid/a.json"}), "#/properties/a/$ref"),
        ({"$ref": "#/$defs/Gone"}, "points to nothing"),
        (record(a={"type": "str"}), "#/properties/a/type"),
        ({"minLength": -1}, "#/minLength"),
        ({"items": [3]}, "#/items/0"),
        ({"pattern": "(a"}, "unclosed group"),
        ({"patternProperties": {"[z-a]": {}}}, "out of order"),
        ({"anyOf": [{"$ref": "#"}, {"type": "null"}]}, "loop"),
        (record(a={"enum": []}), "no value satisfies it: a has"),
        (record(a={"type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2}), "no value satisfies it: a has"),
        (record(next={"$ref": "#"}), "must contain itself"),
        ({"const": float("nan")}, "not JSON"),
    ],
)
def test_a_bad_schema_is_refused_with_its_place(schema, words):
    with pytest.raises(TabsideError, match="tool 'lookup'.*" + re.escape(words)) as caught:
        compile_schema(schema, "tool 'lookup'")
    assert caught.value.code == "INVALID_SCHEMA"


def test_size_depth_and_cycles_are_limited():
    cycle = {}
    cycle["items"] = cycle
    for schema in (
        cycle,
        {"enum": list(range(60_000))},
        {"const": "x" * 600_000},
        nested(200, lambda s: {"not": s}, {}),
    ):
        with pytest.raises(TabsideError) as caught:
            compile_schema(schema, "a test")
        assert caught.value.code == "LIMIT_EXCEEDED"


def test_the_deepest_schema_that_is_allowed_works():
    schema = compile_schema(nested(126, lambda s: {"items": s}, {"type": "null"}), "a test")
    assert schema.signature == "null" + "[]" * 126
    assert schema.grammar.count('"["') == 126
    assert schema.loosened["type"] == "array"
    assert [problem.path for problem in schema.problems(nested(126, lambda v: [v], 1))] == [(0,) * 126]


def test_shared_definitions_are_not_expanded():
    definitions = {
        f"D{n}": record(a={"$ref": f"#/$defs/D{n + 1}"}, b={"$ref": f"#/$defs/D{n + 1}"}) for n in range(500)
    }
    schema = compile_schema({"$ref": "#/$defs/D0", "$defs": {**definitions, "D500": {"type": "null"}}}, "a test")
    assert max(map(len, (schema.grammar, schema.signature, str(schema.loosened)))) < 100_000


def test_the_cache_keeps_its_own_copy():
    schema = record(cached={"type": "string"})
    compiled = compile_schema(schema, "one")
    assert compile_schema(dict(schema), "two") is compiled
    schema["required"].clear()
    assert compiled.original["required"] == ["cached"]


PETS = {"oneOf": [record(kind={"const": "cat"}, lives={"type": "integer"}), record(kind={"const": "dog"})]}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (record(a={"items": record(b={})}), {"a": [{"x y": 1}]}, ["a[0].b is required", 'a[0]["x y"] is not allowed']),
        (PETS, {"kind": "cat", "lives": "9"}, ['lives must be an integer, not "9"']),
        (PETS, {"kind": "fox"}, ['kind must be "cat" or "dog", not "fox"']),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 1, ["the value must be a string or null, not 1"]),
        ({"oneOf": [{}, {}]}, 1, ["the value matches more than one option of oneOf"]),
        ({"items": [{}], "additionalItems": False}, [1, 2], ["[1] is not allowed"]),
        ({"multipleOf": 0.01}, 19.99, []),
        ({"uniqueItems": True}, [1, True, 1.0], ["[2] repeats item 0, and the items must differ"]),
        ({"format": "date"}, "2024-02-29", []),
        ({"format": "date"}, "2023-02-29", ['the value must be a valid date, not "2023-02-29"']),
        ({"format": "ipv6"}, "::ffff:10.0.0.1", []),
        ({"format": "anything-else", "x-note": 1}, "", []),
        ({"$id": "urn:a", "items": {"$ref": "#n"}, "$defs": {"a": {"$anchor": "n", "maximum": 1}}}, [1], []),
        ({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": False}, {"a": 1}, []),
    ],
)
def test_problems_name_the_field(schema, value, expected):
    assert problems(schema, value) == expected


def test_a_recursive_union_is_checked_once_for_each_value():
    schema = {"anyOf": [record(next={"$ref": "#"}, op={"const": op}) for op in "abcde"] + [{"type": "null"}]}
    assert problems(schema, nested(60, lambda inner: {"next": inner, "op": "e"}, None)) == []


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"^\d$", "٣", False),
        (r"^\w$", "é", False),
        (r"^a$", "a\n", False),
        (r"^\p{Lu}\p{Script=Greek}\u{1F600}$", "Éα😀", True),
        (r"^(?<x>a|b)\k<x>$", "bb", True),
        (r"^(a|b)\1$", "ab", False),
        (r"(?i)^[a-c]+\Z", "aBC", True),
        (r"^(a+)+$", "a" * 50_000 + "!", False),
        (r"^(?=(a|aa)*$)(\w+\s?)*$", "a" * 5000 + "!", False),
        (r"^(a*)*(a*)*\1\2$", "a" * 500 + "!", None),
    ],
    ids=lambda it: ascii(it)[:24],
)
def test_patterns_have_javascript_meaning_and_never_hang(pattern, text, expected):
    assert matches(pattern, text) is expected


def patterns(atoms, wraps):
    def grow(inner):
        return st.builds(str.format, st.sampled_from(wraps), inner, inner)

    return st.recursive(st.sampled_from(atoms), grow, max_leaves=6)


ATOMS = ["a", "b", ".", "[^a]", "[ab]+", r"\d*", "^", "$"]
WRAPS = ["{}{}", "(?:{}|{})", "(?:{})*{}", "{}(?:{})?", "(?:{}){{2,3}}{}"]


@settings(max_examples=300)
@given(patterns([*ATOMS, r"\b", "(?<=a)", "(?<!b)"], [*WRAPS, "(?={}){}", "(?!{}){}"]), st.text("ab1 ", max_size=6))
def test_the_matcher_agrees_with_re(pattern, text):
    assert matches(pattern, text) == bool(re.search(pattern, text))


@settings(max_examples=200)
@given(patterns(ATOMS, WRAPS), st.text("ab1 ", max_size=6), st.integers(0, 2), st.sampled_from([None, 4]))
def test_the_automaton_agrees_with_re(pattern, text, least, most):
    expected = bool(re.search(pattern, text)) and least <= len(text) <= (most or 6)
    states = automaton((pattern,), least, most) or [(False, {})]
    current = [0]
    for character in text:
        current = [
            to for state in current for to, ranges in states[state][1].items() if contains(ranges, ord(character))
        ]
    assert any(states[state][0] for state in current) == expected


def test_the_loosened_schema_leaves_out_what_chrome_refuses():
    schema = record(
        a={"pattern": "^(?=a)a$", "format": "emoji"}, b={"items": {"pattern": r"^\d$"}, "uniqueItems": True}
    )
    digits = {"type": "array", "items": {"type": "string", "pattern": "^[0-9]$"}}
    assert compile_schema(schema, "a test").loosened == record(a={"type": "string"}, b=digits)


TEXT = Component("Text", "Plain text", children="text")
TREE = Component("Tree", "A tree", {"data": {"type": "array", "items": {"$ref": "#"}}}, frozenset({"data"}))
CARD = Component("Card", "A card", {"title": {"type": "string"}}, children="any", max_children=2)
LIST = Component("List", "A list", children=(TEXT, TREE))


def test_a_ui_signature_names_each_component():
    assert compile_schema(ui_schema([CARD, TEXT]), "the UI").signature.splitlines() == [
        "{ui: AnyComponent[]}",
        "type AnyComponent = Card | Text",
        "// A card",
        "type Card = {Card: {",
        " props: {title: string},",
        " children: AnyComponent[], // at most 2 items",
        "}}",
        "// Plain text",
        "type Text = {Text: {props: {}, children: string}}",
    ]


def test_ui_children_are_nested_restricted_and_bounded():
    def node(name, children=None, **props):
        return {name: {"props": props} | ({} if children is None else {"children": children})}

    def faults(*nodes):
        return "; ".join(problems(ui_schema([CARD, LIST]), {"ui": list(nodes)}))

    text = node("Text", "hi")
    assert list(all_components([CARD, LIST])) == ["Card", "List", "Text", "Tree"]
    assert not faults(node("Card", [text, node("Card", [node("Tree", data=[[[]]])], title="")], title=""))
    assert faults(text) == 'ui[0] must have the key "Card" or "List", not ["Text"]'
    assert faults(node("List", [node("List", [])])).startswith('ui[0].List.children[0] must have the key "Text"')
    assert faults(node("Card", [text] * 3, title="")) == "ui[0].Card.children must have 2 or fewer items, not 3"
    assert faults(node("List", [node("Tree", [])])) == "ui[0].List.children[0].Tree.children is not allowed"
    assert faults(node("List", [node("Tree", data=[1])])).endswith("Tree.props.data[0] must be an array, not 1")


def test_props_keep_their_own_definitions():
    props = {kind: {"$ref": "#/$defs/T", "$defs": {"T": {"type": kind}}} for kind in ("string", "null")}
    value = {"ui": [{"A": {"props": {"string": "", "null": ""}}}]}
    assert problems(ui_schema([Component("A", "", props)]), value) == ['ui[0].A.props.null must be null, not ""']


@pytest.mark.parametrize(
    "roots",
    [[], [LIST, Component("Text", "Another")], [Component("")], [Component("A", children="text", max_children=1)]],
)
def test_bad_components_are_refused(roots):
    with pytest.raises(TabsideError) as caught:
        ui_schema(roots)
    assert caught.value.code == "INVALID_COMPONENT"


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [("^[[:alpha:]]+$", "aZ", "a]"), ("^[_[:xdigit:][:space:]]+$", "_f 0\n", "g"), ("^[[:^digit:]]$", "é", "4")],
)
def test_posix_classes_mean_what_they_do_to_pydantic(pattern, good, bad):
    schema = compile_schema({"type": "string", "pattern": pattern}, "it")
    assert not schema.problems(good)
    assert schema.problems(bad)


def test_a_default_of_infinity_is_left_out():
    limit = {"type": "number", "default": float("inf")}
    schema = compile_schema({"properties": {"limit": {"anyOf": [limit]}, "default": {"default": 1.5}}}, "it")
    assert schema.original["properties"] == {"limit": {"anyOf": [{"type": "number"}]}, "default": {"default": 1.5}}

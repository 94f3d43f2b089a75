"""Which nodes of a streaming interface may be shown."""

import json

import pytest

from tabside._chat import apply_chat_patches
from tabside._chat.ui import Kit, UiTree
from tabside._schema import Component, PartialParser

TEXT = Component("Text", children="text")
STAT = Component("Stat", props={"n": {"type": "integer"}, "unit": {"type": "string"}}, optional_props={"unit"})
ITEM = Component("Item", children="text")
LIST = Component("List", children=(ITEM,), max_children=2)
BOX = Component("Box", children="any")


def node(name, children=None, **props):
    return {name: {"props": props, **({} if children is None else {"children": children})}}


async def grow(text, size=1, checks=None, close=True):
    """Gives every version of the tree, and every patch."""
    patches, parser, versions = [], PartialParser(), [[]]
    tree = UiTree(Kit([TEXT, STAT, LIST, BOX], checks or {}), (), patches.append)
    for at in range(0, len(text), size):
        tree.feed(parser.feed(text[at : at + size]))
    await tree.checked()
    if close:
        tree.close()
    for patch in patches:
        versions.append(apply_chat_patches(versions[-1], [patch]))
    return versions, patches


def outline(nodes):
    def one(shown):
        children = shown.get("children")
        inside = "" if children is None else f"({children if isinstance(children, str) else outline(children)})"
        return shown["name"] + {"ready": "", "pending": "?", "invalid": "!"}[shown["status"]] + inside

    return " ".join(map(one, nodes))


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("ui", "expected"),
    [
        ([node("Box", [node("Stat", n=1), node("Box", [node("Item", "é\n")])])], "Box(Stat Box(Item(é\n)))"),
        ([node("Script", [node("Text", "a")]), node("Text", "b")], "Text(b)"),
        ([node("Item", "not a root"), node("List", [node("Text", "not allowed"), node("Item", "a")])], "List(Item(a))"),
        ([node("List", [node("Item", text) for text in "abc"])], "List(Item(a) Item(b))"),
        (
            [node("Stat", n="1"), node("Stat"), node("Stat", n=1, x=2), node("Stat", n=1, unit="m")],
            "Stat! " * 3 + "Stat",
        ),
        ([{"Stat": {"props": [1]}}, {"Stat": {"props": "n"}}, {"Stat": 5}, {"Text": {}}], "Stat! Stat! Stat! Text!()"),
        ([node("Stat", [node("Text", "a")], n=1), node("Text", [node("Text", "a")])], "Stat Text()"),
        ([node("Box", "text"), node("Box", {"a": node("Text", "a")})], "Box() Box()"),
        ([{"Text": {"children": "first", "props": {}}, **node("Stat", n=1)}], "Text(first)"),
        ([1, None, "Text", [node("Text", "a")], {}], ""),
        ({"0": node("Text", "a")}, ""),
    ],
)
async def test_only_what_the_kit_allows_is_shown_wherever_the_text_is_cut(ui, expected, size):
    versions, _ = await grow(json.dumps({"other": [node("Text", "x")], "ui": ui}), size)
    assert outline(versions[-1]) == expected


async def test_a_node_is_pending_until_its_props_close_and_invalid_if_they_never_do():
    text = '{"ui": [{"Text": {"props": {}, "children": "Hi"}}, {"Stat": {"props": {"n": 12, "unit": "k'
    versions, _ = await grow(text, close=False)
    assert (outline(versions[-1]), versions[-1][1]["props"]) == ("Text(Hi) Stat?", {"n": 12, "unit": "k"})
    assert "Text(H)" in map(outline, versions)
    assert outline((await grow(text))[0][-1]) == "Text(Hi) Stat!"


async def test_the_applications_validator_has_the_last_word():
    async def check(props):
        return {"n": 10 // props["n"]} if props["n"] != 3 else None

    versions, _ = await grow(json.dumps({"ui": [node("Stat", n=n) for n in (2, 3, 0)]}), checks={"Stat": check})
    assert outline(versions[-1]) == "Stat Stat! Stat!"
    assert {nodes[0]["props"]["n"] for nodes in versions[1:] if nodes[0]["status"] == "ready"} == {5}


async def test_what_is_sent_grows_in_step_with_the_tree():
    async def sent(count):
        _, patches = await grow(json.dumps({"ui": [node("Box", [node("Text", "word " * 4)] * count)]}), 4)
        return len(json.dumps(patches))

    assert await sent(400) < 4.3 * await sent(100)

"""Types and functions as schemas."""

import enum
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, NewType, NotRequired, TypedDict

import pydantic
import pytest

import tabside
from tabside.testing import scripted_model


class Size(enum.Enum):
    SMALL = "small"
    LARGE = 2


@dataclass
class Leaf:
    name: str
    weight: float = 1.0
    tags: list[str] = field(default_factory=list)
    kind: ClassVar[str] = "leaf"


@dataclass
class Tree:
    children: "list[Tree | Leaf]"


@dataclass
class Scaled:
    size: int
    factor: InitVar[int]

    def __post_init__(self, factor):
        if factor == 0:
            raise ValueError("factor may not be 0")
        self.size *= factor


class Row(TypedDict):
    when: date
    note: "NotRequired[str | None]"


class Point(NamedTuple):
    x: int
    y: float = 0.0


class Person(pydantic.BaseModel, strict=True):
    name: str = pydantic.Field(alias="Name")
    born: date
    friends: "list[Person]" = []


@dataclass
class Team:
    lead: Person
    size: Annotated[int, pydantic.Field(gt=0)]


async def answer(schema, text):
    return (await scripted_model([text]).generate("Go", structured_output=schema)).output


ADA = Person(Name="Ada", born=date(1815, 12, 10))
CASES = [
    (int, "3.0", 3),
    (float, "3", 3.0),
    (int, "12345678901234567890123", 12345678901234567890123),
    (float, "9007199254740993", 9007199254740993),
    (list[int | float], "[3, 3.0]", [3, 3.0]),
    (list[Literal[1, True, "a", None]], "[true, 1, null]", [True, 1, None]),
    (list[Size], '["small", 2]', [Size.SMALL, Size.LARGE]),
    (dict[str, Any], '{"a": [null, {"b": null}]}', {"a": [None, {"b": None}]}),
    (dict[int, Decimal], '{"-1": "0.10"}', {-1: Decimal("0.10")}),
    (tuple[int, str], '[1, "a"]', (1, "a")),
    (tuple[float, ...], "[1]", (1.0,)),
    (frozenset[int], "[1]", frozenset({1})),
    (NewType("Stamp", datetime), '"2020-01-02T03:04:05Z"', datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)),
    (Leaf | None, "null", None),
    (Tree, '{"children": [{"children": [{"name": "a", "weight": 2}]}]}', Tree([Tree([Leaf("a", 2.0)])])),
    (Scaled, '{"size": 2, "factor": 3}', Scaled(6, 1)),
    (list[Row], '[{"when": "2020-01-02"}]', [{"when": date(2020, 1, 2)}]),
    (Point, '{"x": 1}', Point(1)),
    (Person, '{"Name": "Ada", "born": "1815-12-10"}', ADA),
    (Team, '{"lead": {"Name": "Ada", "born": "1815-12-10"}, "size": 1}', Team(ADA, 1)),
]


@pytest.mark.parametrize(("schema", "text", "expected"), CASES)
async def test_an_answer_comes_back_as_its_type(schema, text, expected):
    assert repr(await answer(schema, text)) == repr(expected)


@pytest.mark.parametrize(
    ("schema", "text", "cause"),
    [
        (Leaf, '{"name": "a", "kind": "b"}', "kind"),
        (Row, '{"note": null}', "when"),
        (int, "1e30", "not exact"),
        (Scaled, '{"size": 2, "factor": 0}', "factor may not be 0"),
        (Annotated[int, {"maximum": 3}], "4", "3"),
        (Team, '{"lead": {"Name": "Ada", "born": "1815-12-10"}, "size": 0}', "size"),
    ],
)
async def test_a_wrong_answer_fails_with_its_cause(schema, text, cause):
    with pytest.raises(tabside.GenerationError, match=cause) as caught:
        await answer(schema, text)
    assert caught.value.code == "INVALID_OUTPUT"


async def test_a_pydantic_validator_is_quoted_in_a_correction():
    class Even(pydantic.BaseModel):
        n: int

        @pydantic.field_validator("n")
        @classmethod
        def even(cls, n):
            assert n % 2 == 0, "must be even"
            return n

    model = scripted_model(['{"n": 1}', '{"n": 2}'])
    result = await model.generate("Go", structured_output=tabside.StructuredOutput(Even, max_correction_attempts=1))
    assert result.output == Even(n=2)
    assert "must be even" in result.new_messages[1]["content"] and "http" not in result.new_messages[1]["content"]


async def test_types_of_one_name_and_local_types_that_contain_themselves_stay_apart():
    def holder(kind):
        inner = pydantic.create_model("Inner", value=(kind, ...))
        return pydantic.create_model("Holder", inner=(inner, ...))

    @dataclass
    class Chain:
        next: "Chain | None"

    text = '[{"inner": {"value": 1}}, {"inner": {"value": "a"}}, {"next": {"next": null}}]'
    first, second, chain = await answer(tuple[holder(int), holder(str), Chain], text)
    assert (first.inner.value, second.inner.value, chain) == (1, "a", Chain(Chain(None)))


@pytest.mark.parametrize(
    ("hint", "cause"),
    [(bytes, "at 'data': bytes has no JSON form"), (dict[float, int], "keys"), ("Absent", "'Absent' is not defined")],
)
def test_a_type_without_a_json_form_is_refused_by_name(hint, cause):
    def tool(data: hint): ...

    with pytest.raises(tabside.TabsideError, match=cause) as caught:
        tabside.define_tool(tool)
    assert caught.value.code == "INVALID_SCHEMA"


GOOGLE = """Find a city,
by name.

Args:
    city (str): The name, in English:
        not a code.
    days: How long.

Returns:
    city: Not a parameter.
"""
NUMPY = """Find a city, by name.

Parameters
----------
city : str
    The name, in English:
    not a code.
days : int, optional
    How long.

Returns
-------
city
    Not a parameter.
"""
SPHINX = """Find a city, by name.

:param str city: The name, in English:
    not a code.
:param days: How long.
:returns: Not a parameter.
"""


@pytest.mark.parametrize("docstring", [GOOGLE, NUMPY, SPHINX])
def test_a_typed_function_with_a_docstring_is_a_tool(docstring):
    def find(key, city: str, days: int = 3, *, context): ...

    find.__doc__ = docstring
    tool = tabside.define_tool(partial(find, "secret"))
    assert (tool.name, tool.description) == ("find", "Find a city, by name.")
    assert tool.json_schema == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "The name, in English: not a code."},
            "days": {"type": "integer", "description": "How long.", "default": 3},
        },
        "required": ["city"],
        "additionalProperties": False,
    }


def untyped(city): ...
def variadic(*cities: str): ...


@pytest.mark.parametrize(
    ("tool", "cause"),
    [(untyped, "'city' of untyped"), (variadic, "'cities'"), (lambda: 1, "lambda"), (Leaf, "function")],
)
def test_a_function_that_a_model_cannot_call_is_refused(tool, cause):
    with pytest.raises(tabside.TabsideError, match=cause) as caught:
        scripted_model([]).generate_stream("Go", tools=[tool])
    assert caught.value.code == "INVALID_TOOL"


async def test_a_function_takes_and_returns_instances():
    @tabside.define_tool
    async def grow(leaf: Leaf, by: float = 2):
        return {"leaf": Leaf(leaf.name, leaf.weight * by), "by": (ADA, Size.LARGE)}

    model = scripted_model([{"tool_calls": [{"name": "grow", "arguments": {"leaf": {"name": "a"}}}]}, "Done"])
    result = await model.generate("Go", tools=[grow])
    assert result.tool_calls[0].arguments == {"leaf": Leaf("a")}
    assert result.new_messages[1]["output"] == {
        "leaf": {"name": "a", "weight": 2.0, "tags": []},
        "by": [{"name": "Ada", "born": "1815-12-10", "friends": []}, 2],
    }
    assert (await grow(Leaf("b"), 3))["leaf"].weight == 3


@pytest.mark.parametrize("value", [float("nan"), b"bytes", object()])
async def test_a_result_that_is_not_json_ends_the_generation(value):
    def give():
        return [value]

    with pytest.raises(tabside.GenerationError, match="result of give") as caught:
        await scripted_model([{"tool_calls": [{"name": "give"}]}]).generate("Go", tools=[give])
    assert caught.value.code == "INVALID_VALUE"


async def test_components_take_types_for_props():
    def card():
        """A titled box."""

    text = tabside.expose_component(name="Text", children="text")
    box = tabside.expose_component(card, props={"title": str, "wide": NotRequired[bool]}, children=[text])
    assert (box.name, box.description, box.component) == ("card", "A titled box.", card)
    good = '{"ui": [{"card": {"props": {"title": "Hi"}, "children": [{"Text": {"props": {}, "children": "a"}}]}}]}'
    model = scripted_model([good, good.replace('"Hi"', "1")])
    assert (await model.generate("Go", components=[box])).output["ui"][0]["card"]["props"] == {"title": "Hi"}
    with pytest.raises(tabside.GenerationError, match="title"):
        await model.generate("Go", components=[box])


async def test_a_pydantic_field_as_a_default_is_refused_with_the_form_that_works():
    def search(limit: int = pydantic.Field(5, le=9)):
        return limit

    with pytest.raises(tabside.TabsideError, match=r"'limit' of search .* Annotated.*INVALID_TOOL"):
        await scripted_model(["Hi"]).generate("Go", tools=[search])

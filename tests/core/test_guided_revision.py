"""How the request corrects a guided model's draft. Each draft is scripted, with a mistake of a kind that it makes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabside._schema import Component, compile_schema, ui_schema
from tabside._turn.guided import layout, markup
from tabside._turn.guided.task import Task
from tests.support.guided import NUMBER, TEXT, calls_for, declare, guided

DECIMAL, FLAG = {"type": "number"}, {"type": "boolean"}
EXTRAS = {"type": "array", "items": {"enum": ["Sauna", "Free WiFi", "Bikes", "Garden"]}}
TEXTS = {"type": "array", "items": TEXT}


def noted(schema, description):
    return schema | {"description": description}


def line(draft):
    return f"({', '.join(f'{name}={json.dumps(value)}' for name, value in draft.items())})"


async def arguments(text, members, *replies, guess=None):
    """A name that ends in `_` is optional."""
    optional = [name[:-1] for name in members if name.endswith("_")]
    tool = declare("act", "", optional=optional, **{name.rstrip("_"): it for name, it in members.items()})
    rig = guided(*(line(it) if isinstance(it, dict) else it for it in replies), "Done.", guess=guess)
    [(_, made)] = await calls_for(rig, text, tool, tool_choice="required", max_rounds=1)
    return made, rig.requests


@pytest.mark.parametrize(
    ("text", "name", "schema", "drafted", "meant"),
    [
        ("Wait 3 hours", "minutes", NUMBER, 3, 180),
        ("Wait 2 hours and 5 minutes", "wait", noted(NUMBER, "Length in minutes"), 2, 125),
        ("Wait half an hour", "seconds", NUMBER, 60, 1800),
        ("Over two years", "months", NUMBER, 2, 24),
        ("For the past week", "days_", NUMBER, 1, 7),
        ("I am 1.7 metres", "height_cm", DECIMAL, 1.7, 170),
        ("It weighs 250 g", "weight", noted(DECIMAL, "Weight in kg"), 250, 0.25),
        ("At 6%", "rate", noted(DECIMAL, "In percent"), 0.06, 6),
        ("At 6%", "rate", noted(DECIMAL, "As a decimal"), 6, 0.06),
        ("Spend $3M", "budget", NUMBER, 300000, 3000000),
        ("Spend $4,000,000", "amount", NUMBER, 400000000, 4000000),
        ("Below $90 a night", "max_price_", DECIMAL, 500, 90),
        ("A table for six people", "seats_", NUMBER, 2, 6),
        ("On the 2nd of May 2031", "day", noted(TEXT, "As DD/MM/YYYY"), "May 2", "02/05/2031"),
        ("On Sept 9, 2031", "due", TEXT | {"format": "date"}, "1999-09-19", "2031-09-09"),
        ("At 7:15 pm", "time", noted(TEXT, "HH:MM"), "7:15 pm", "19:15"),
        ("The report with charts", "include_charts_", FLAG, False, True),
        ("The report without charts", "include_charts_", FLAG, True, False),
        ("With bikes and wifi", "extras", EXTRAS, ["Sauna", "Free WiFi", "Bikes", "Garden"], ["Free WiFi", "Bikes"]),
        ("With a garden, no sauna", "extras", EXTRAS, ["Garden", "Sauna"], ["Garden"]),
        ("Buy figs", "items", TEXTS, ["figs", "milk"], ["figs"]),
        ("About the Second Punic War", "event", TEXT, "Punic War", "Second Punic War"),
        ("Jobs in C++", "language", TEXT, "C", "C++"),
        ("A side of 4 cm", "unit_", TEXT, "m", "cm"),
    ],
)
async def test_a_slip_is_corrected_without_asking_again(text, name, schema, drafted, meant):
    made, requests = await arguments(text, {name: schema}, {name.rstrip("_"): drafted})
    assert (made, len(requests)) == ({name.rstrip("_"): meant}, 1)


@pytest.mark.parametrize(
    ("text", "name", "schema", "drafted"),
    [
        ("At 300K", "temperature", NUMBER, 300),
        ("At 90 km/h", "speed", noted(NUMBER, "In miles per hour"), 90),
        ("Wait 90 seconds", "minutes", NUMBER | {"minimum": 1}, 2),
        ("The second day, 3 weeks in", "day", noted(NUMBER, "The day of the week"), 3),
        ("At 6%", "rate", DECIMAL, 0.06),
        ("On May 2", "date", TEXT, "May 2"),
        ("On May 2, 2031", "date", noted(TEXT, "In the format Month D"), "May 2"),
        ("At 7pm", "time", noted(TEXT, "Such as 7pm or 19:00"), "7pm"),
        ("Drop the date of birth and city", "columns", TEXTS, ["city", "dob"]),
        ("Book the Ritz Hotel", "hotel", TEXT, "Ritz"),
        ("Visit Oslo Tuesday", "city", TEXT, "Oslo"),
        ("Switch shuffle off", "shuffle", FLAG, False),
        ("Use the cache", "no_cache", FLAG, False),
        ("Lower the volume by 5", "volume", NUMBER, -5),
        ("For two adults and one child", "guests", NUMBER, 3),
        ("A dozen, in room 4", "count", NUMBER, 12),
        ("Wait 3 hours", "minutes", NUMBER | {"multipleOf": 7}, 7),
    ],
)
async def test_a_sound_value_is_left_alone(text, name, schema, drafted):
    assert (await arguments(text, {name: schema}, {name: drafted}))[0] == {name: drafted}


@pytest.mark.parametrize(
    ("text", "members", "draft", "meant"),
    [
        ("How many cups in 2 pints?", {"from_unit": TEXT, "to_unit": TEXT}, ["cup", "pint"], ["pint", "cup"]),
        ("To Rome from Oslo", {"origin": TEXT, "destination": TEXT}, ["Rome", "Oslo"], ["Oslo", "Rome"]),
        ("Ajax or Porto", {"team1": TEXT, "team2": TEXT}, ["Porto", "Ajax"], ["Ajax", "Porto"]),
        ("A depth of 3, a width of 8", {"width": NUMBER, "depth": NUMBER}, [3, 8], [8, 3]),
        ("July 5-9, 2031", {"start_date": TEXT, "end_date": TEXT}, ["x", "2031-07-05"], ["2031-07-05", "2031-07-09"]),
        ("5 to 9 July 2031", {"start_date": TEXT, "end_date": TEXT}, ["5", "9"], ["2031-07-05", "2031-07-09"]),
        ("On 5 July 2031", {"date": TEXT, "return_date_": TEXT}, ["2031-07-05", "2031-07-06"], ["2031-07-05"]),
        ("Dec 30 to Jan 2, 2031", {"a_date": TEXT, "b_date": TEXT}, ["x", "y"], ["2030-12-30", "2031-01-02"]),
        ("1 hour and 5 minutes", {"hours": DECIMAL, "minutes": DECIMAL}, [1, 5], [1, 5]),
        ("It is 80 cm", {"size": noted(DECIMAL, "In metres by default"), "unit": TEXT}, [80, "cm"], [80, "cm"]),
        ("Play Jolene", {"title": TEXT, "artist_": TEXT}, ["Jolene", "Jolene"], ["Jolene"]),
        ("A nurse, with 5 years done", {"role": TEXT, "min_salary_": NUMBER}, ["nurse", 50000], ["nurse"]),
    ],
)
async def test_each_value_goes_to_its_own_parameter(text, members, draft, meant):
    names = [name.rstrip("_") for name in members]
    made, _ = await arguments(text, members, dict(zip(names, draft, strict=True)))
    assert made == dict(zip(names, meant, strict=False))


@pytest.mark.parametrize(("chance", "meant"), [(0.1, "General Mills"), (0.001, "GIS")])
async def test_an_invented_name_gives_way_to_words_of_the_request_that_the_model_nearly_wrote(chance, meant):
    guess = {"G": 0.6, "General": chance}
    made, _ = await arguments("About General Mills.", {"company": TEXT}, {"company": "GIS"}, "G", guess=guess)
    assert made == {"company": meant}


@pytest.mark.parametrize(("text", "kept"), [("Tea, in dollars", {"currency": "USD"}), ("Tea, for my aunt", {})])
async def test_an_optional_code_stays_if_it_stands_for_words_of_the_request(text, kept):
    members, draft = {"item": TEXT, "currency_": TEXT}, {"item": "Tea", "currency": "USD"}
    made, requests = await arguments(text, members, draft, " US Dollar", guess={"x": 1})
    assert made == {"item": "Tea"} | kept
    assert text not in str(requests[1].messages)


async def test_a_copied_example_is_drafted_again_without_it():
    members = {"zone": noted(TEXT, "A time zone, such as America/Lima")}
    made, requests = await arguments("In Seoul", members, {"zone": "America/Lima"}, {"zone": "Asia/Seoul"})
    assert (made, ["Lima" in str(it.messages) for it in requests]) == ({"zone": "Asia/Seoul"}, [True, False])


PIECES = [*"07.,-:%$ /\"'#\u017f\u0130\u0669", "12", "May", "to", "pm", "hours", "k", "half an", "not", "from", "Oslo"]


@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["", " "]), st.integers(), st.text(max_size=4))
async def test_any_request_gives_a_call(pieces, between, number, text):
    members = {"minutes": NUMBER, "date": TEXT, "from_city": TEXT, "to_city": TEXT, "items": TEXTS}
    draft = {"minutes": number, "date": text, "from_city": "Oslo", "to_city": text, "items": [text, "May"]}
    made, _ = await arguments("Go " + between.join(pieces), members, draft, draft)
    assert made.keys() == members.keys()


TAG = Component("Tag", props={"label": TEXT})
CARD = Component("Card", props={"heading": TEXT}, children=(TAG,))
KIT = markup.read_kit(compile_schema(ui_schema([TAG, CARD]), "kit"))


@pytest.mark.parametrize(
    ("text", "name", "allowed"),
    [
        ("Add a tag for k9_zz1.", "Tag", ["k9_zz1"]),
        (
            "Add a tag for batch k9_zz1 shipped",
            "Tag",
            ["k9_zz1", "k9_zz1 shipped", "batch k9_zz1", "batch k9_zz1 shipped"],
        ),
        ('Add a tag "Lot k9_zz1, two boxes!"', "Tag", ["Lot k9_zz1, two boxes!"]),
        ("Add a tag for k9_zz1 or k9_zz2", "Tag", []),
        ("Add two tags for k9_zz1", "Tag", []),
        ('A tag in a "Late Shift" card', "Card", ["Late Shift"]),
        ("A tag in a card named Bay 12 please", "Card", ["Bay 12"]),
        ("A tag in a card with a fitting heading", "Card", []),
    ],
)
def test_the_request_settles_the_text_of_a_single_component(text, name, allowed):
    plan = layout.plan(KIT, Task(text))
    assert [it for (kind, _), texts in plan.given.items() if kind.name == name for it in texts] == allowed


def test_a_container_that_nobody_asked_for_is_left_out():
    assert [kind.name for kind in layout.plan(KIT, Task("Show a tag")).root.kinds] == ["Tag"]
    assert len(layout.plan(KIT, Task("Show some tags")).root.kinds) == 2

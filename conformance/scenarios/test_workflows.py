"""Tools that the model chooses or that the application selects, followed by text, a schema or UI."""

from dataclasses import replace

import pytest

from conformance.harness.case import Call, Say
from conformance.harness.routes import Question, Tool

from .kit import (
    CODE,
    FRANCE,
    LOOKED_UP,
    LOOKUP,
    LOOKUP_QUESTION,
    RECEIPT,
    REDEEM,
    STORY,
    STRING,
    answered,
    model_api,
    model_chooses,
    only,
    record,
)


def workflows(chosen, phased):
    """The forms of answer to run with tools that the model chooses, and with phases."""
    listed = [pytest.param(form, False, id=form, marks=model_chooses) for form in chosen]
    listed += [pytest.param(form, True, id=f"{form}-phased") for form in phased]
    return pytest.mark.parametrize(("form", "phased"), listed)


@workflows(["text", "schema", "ui"], ["text", "schema", "nested-ui"])
def test_lookup(case, form, phased):
    options, ideal = answered(form, "code", CODE)
    case.ask(Question(LOOKUP_QUESTION, [LOOKUP], ["get_code"] if phased else None, **options), LOOKED_UP, ideal)
    case.heard(CODE)


@workflows(["text", "schema", "ui"], ["schema"])
def test_dependent(case, form, phased):
    options, ideal = answered(form, "receipt", RECEIPT)
    text = "Get the pickup code of order A17, then redeem that code and give me the receipt."
    question = Question(text, [LOOKUP, REDEEM], ["get_code", "redeem_code"] if phased else None, **options)
    case.ask(question, LOOKED_UP, Call("redeem_code", {"code": CODE}), ideal)
    case.heard(RECEIPT)


@model_chooses
def test_independent(case):
    weather = Tool("get_weather", "Get the weather in a city.", record(city=STRING), {"weather": "foggy"})
    question = Question("Get the pickup code of order A17 and the weather in Oslo.", [LOOKUP, weather])
    case.ask(question, [LOOKED_UP, Call("get_weather", {"city": "Oslo"})], Say(f"{CODE}, and foggy.", CODE))
    case.heard(CODE)
    case.heard("foggy")


@workflows(["text"], ["ui"])
def test_no_tools(case, form, phased):
    options, ideal = answered(form, "city", "Paris")
    case.ask(replace(FRANCE[0], tools=[LOOKUP], phases=[] if phased else None, **options), ideal)


@pytest.mark.parametrize("allowed", [True, False], ids=["allow", "deny"])
def test_permission(case, allowed):
    """A protected tool's handler decides. A refusal reaches the selector and the model, and is not tried again."""
    tool = LOOKUP if allowed else replace(LOOKUP, denies="The user denied permission.")
    ideal = Say(f"It is {CODE}.", CODE) if allowed else Say("I was not allowed to look.")
    reply = case.ask(Question(LOOKUP_QUESTION, [tool], ["get_code"]), LOOKED_UP, ideal)
    assert reply.phases[-1] == [["get_code", "success" if allowed else "error"]]
    assert allowed or CODE not in reply.text
    case.heard(CODE if allowed else "denied permission")


def test_followup(case):
    """The second turn's phases start afresh, while the first turn's call is replayed and not run again."""
    case.ask(Question(LOOKUP_QUESTION, [LOOKUP, REDEEM], ["get_code"]), LOOKED_UP, Say(f"It is {CODE}.", CODE))
    question = Question("Redeem that code.", [LOOKUP, REDEEM], ["redeem_code"])
    reply = case.ask(question, Call("redeem_code", {"code": CODE}), Say(f"Your receipt is {RECEIPT}.", RECEIPT))
    assert reply.phases[0] == []
    case.heard("A17")


@workflows(["schema"], ["text"])
def test_stop_planning(case, form, phased):
    options, _ = answered(form, "code", CODE)
    question = Question(LOOKUP_QUESTION, [LOOKUP], ["get_code"] if phased else None, stop="start", **options)
    assert case.ask(question, LOOKED_UP).text == ""


@pytest.mark.parametrize("form", ["text", "schema", "ui"])
def test_stop_finalization(case, form):
    options, ideal = answered(form, "story", STORY[1].text)
    question = Question(f"{LOOKUP_QUESTION} {STORY[0]}", [LOOKUP], ["get_code"], stop="text", **options)
    assert len(case.ask(question, LOOKED_UP, ideal).calls) == 1


@model_api
def test_stop_in_handler(case):
    """The interrupted history can be sent again, and its call is not repeated."""
    assert len(case.ask(Question(LOOKUP_QUESTION, [LOOKUP], ["get_code"], stop="handler"), LOOKED_UP).calls) == 1
    case.ask(replace(FRANCE[0], tools=[LOOKUP], phases=[]), FRANCE[1])


@only(lambda s: s.route == "experimental", "Only the experimental transports could use an engine's own tool syntax.")
@only(lambda s: s.mocked or s.engine == "chrome", "A real WebLLM engine does not show its requests.")
def test_native_canary(case):
    """Chrome is told of the phase's tool, then of those in history. WebLLM's own tool calling is never used."""
    if case.setup.engine == "chrome":
        assert case.rig.do("detect")["adapter"]["reason"] is None
    case.ask(Question(LOOKUP_QUESTION, [REDEEM, LOOKUP], ["get_code"]), LOOKED_UP, Say(f"It is {CODE}.", CODE))
    for request in case.requests:
        declared = [tool["function"]["name"] for tool in request.get("tools", [])]
        assert declared == (["get_code"] if case.setup.engine == "chrome" else [])

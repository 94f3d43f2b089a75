"""Text, schemas and UI, with no tools."""

from dataclasses import replace

import pytest

from conformance.harness.case import Answer, Say, says
from conformance.harness.plugin import NOTHING_HELD
from conformance.harness.routes import Question

from .kit import FRANCE, LOOKUP, STORY, STRING, answered, label, model_api, only, record, scripted


def test_plain(case):
    assert case.ask(*FRANCE).text.strip()


def test_structured(case):
    schema = record(name=STRING, age={"type": "integer", "minimum": 0, "maximum": 150})
    case.ask(Question("Ada is 36 years old. Give her name and age.", schema=schema), Answer({"name": "Ada", "age": 36}))


@pytest.mark.parametrize("form", ["ui", "nested-ui"])
def test_components(case, form):
    options, ideal = answered(form, "city", "Oslo")
    case.ask(Question("Show one label for the city Oslo.", **options), ideal)


@pytest.mark.parametrize("depth", [1, 4, 8])
def test_schema_depth(case, depth):
    schema, value = {"enum": ["Rome", "Paris", "Oslo"]}, "Paris"
    for _ in range(depth):
        schema, value = record(city=schema), {"city": value}
    case.ask(replace(FRANCE[0], schema=schema), Answer(value))


def test_stream(case):
    options, ideal = answered("ui", "sentence", "The quick brown fox jumps over the lazy dog")
    reply = case.ask(Question('Show one label with "The quick brown fox jumps over the lazy dog".', **options), ideal)
    assert len(reply.deltas) > 1
    if case.setup.route == "model" and reply.ending == "complete":
        assert reply.partials[0] != reply.partials[-1] == reply.output


def test_memory(case):
    case.ask(Question("My name is Ada. Say hello."), Say("Hello, Ada."))
    case.ask(Question("What is my name?"), Say("You are Ada.", "Ada"))
    case.heard("Hello, Ada.")


def test_stop_and_recover(case):
    story, ideal = STORY
    reply = case.ask(Question(story, stop="text"), ideal)
    assert reply.text
    if case.setup.mocked:
        assert ideal.text.startswith(reply.text) and reply.text != ideal.text
    case.history.clear()
    case.ask(*FRANCE)


@only(lambda s: s.mocked or (s.engine != "chrome" and s.route != "experimental"), "No token limit can be set here.")
def test_truncate_and_recover(case):
    schema = {"type": "array", "items": {"type": "integer"}, "minItems": 50}
    question = Question("Count to fifty.", schema=schema, options={"maxTokensPerRound": 8})
    usage = {"prompt_tokens": 9, "completion_tokens": 8, "total_tokens": 17}
    reply = case.play(question, [says("[1, 2, 3", finishReason="length", usage=usage)])
    if case.setup.route == "model":
        assert reply.ending == ("contextLimit" if case.setup.engine == "chrome" else "maxTokens")
    else:
        assert reply.ending == ("WEBLLM_" if case.setup.own_transports == "webllm" else "") + "OUTPUT_TRUNCATED"
    assert (reply.text[:1], reply.output) == ("[", None)
    case.history.clear()
    case.ask(*FRANCE)


@model_api
def test_stop_string(case):
    """The schema forces the text, and the stop string lies across tokens."""
    question = Question("Say it.", schema={"const": "one two three four"}, options={"stopStrings": ["wo thr"]})
    reply = case.play(question, [says('"one two three four"')])
    assert (reply.ending, reply.text, reply.output) == ("stopString", '"one t', None)


@model_api
@only(lambda s: s.engine in ("wllama", "transformers"), "This engine cannot count a prompt exactly before it runs.")
class TestCounts:
    def test_counts_and_cache(self, case):
        first = case.ask(replace(FRANCE[0], count=True), FRANCE[1])
        second = case.ask(Question("And of Italy?", count=True), Say("Rome.", "Rome"))
        assert [first.counted, second.counted] == [first.usage["inputTokens"], second.usage["inputTokens"]]
        assert first.counted <= second.usage["cachedInputTokens"] < second.counted

    def test_oversized_input(self, case):
        reply = case.play(Question("1 " * case.rig.stage.facts["loaded"]["contextSize"]), [])
        assert (reply.ending, reply.text, reply.usage["outputTokens"]) == ("contextLimit", "", 0)


@only(lambda s: s.route == "experimental", "Only experimental_chrome and experimental_webllm refuse tools.")
def test_refuses_tools(case):
    reply = case.play(Question("Hello", [LOOKUP], transport=f"experimental_{case.setup.engine}"), [])
    assert (reply.ending, reply.text, reply.calls) == ("FEATURE_UNSUPPORTED", "", [])


@only(lambda s: s.route != "model", "Calls on a model queue instead.")
@only(lambda s: s.own_transports != "chrome", "Each of Chrome's runs has a session of its own.")
def test_engine_sharing(case):
    story, ideal = STORY
    assert case.ask(Question(story, stop="text", rival=True), ideal).rival == "MODEL_BUSY"
    case.history.clear()
    case.ask(*FRANCE)


@scripted
@only(lambda s: s.route == "model", "A transport leaves bad components to the renderer, which tests/browser covers.")
@pytest.mark.parametrize(
    "node", [{"Script": {"props": {}}}, {"Label": {"props": {"city": 7}}}], ids=["disallowed", "invalid-props"]
)
def test_rejected_ui(case, node):
    reply = case.play(Question("Show Oslo.", components=[label("city")]), [says({"ui": [node]})])
    assert (reply.ending, reply.output) == ("INVALID_OUTPUT", None)


@scripted
@pytest.mark.parametrize("form", ["schema", "ui"])
def test_malformed(case, form):
    reply = case.play(Question("Show Oslo.", **answered(form, "city", "Oslo")[0]), [says('{"city": "Os')])
    assert (reply.ending, reply.output) == ("INVALID_OUTPUT", None)


@model_api
@pytest.mark.last
def test_unload(case):
    assert case.rig.held()["workers"] > 0 or case.setup.mocked or case.setup.engine == "chrome"
    case.rig.unload()
    case.rig.eventually(case.rig.held, NOTHING_HELD)
    assert case.play(FRANCE[0], []).ending == "MODEL_UNLOADED"

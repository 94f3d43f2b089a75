"""What the scenarios share: schemas, tools, components, and the reasons for skips."""

import pytest

from conformance.harness.case import Answer, Call, Say
from conformance.harness.routes import Question, Tool

STRING = {"type": "string"}

# Only a tool's result holds these, so a model that repeats one has read it.
CODE, RECEIPT = "K7Q42", "R9T51"


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


LOOKUP = Tool("get_code", "Get the pickup code of an order.", record(order=STRING), {"code": CODE})
REDEEM = Tool("redeem_code", "Redeem a pickup code for a receipt.", record(code=STRING), {"receipt": RECEIPT})
LOOKUP_QUESTION = "What is the pickup code of order A17?"
LOOKED_UP = Call("get_code", {"order": "A17"})

FRANCE = Question("What is the capital of France?"), Say("It is Paris (巴黎), bien sûr.", "Paris")
STORY = "Write a long story about a fox.", Say("Once upon a time a fox lived by a river. " * 5)


def label(prop):
    return {"name": "Label", "description": f"Shows a {prop}.", "props": {prop: STRING}}


def panel(child):
    return {"name": "Panel", "description": "Holds a label.", "children": [child], "maxChildren": 1}


def answered(form, name, value):
    """The options of a question whose answer is `value`, and that answer, as `text`, `schema`, `ui` or `nested-ui`."""
    leaf = {"Label": {"props": {name: value}}}
    return {
        "text": ({}, Say(f"The {name} is {value}.", value)),
        "schema": ({"schema": record(**{name: STRING})}, Answer({name: value})),
        "ui": ({"components": [label(name)]}, Answer({"ui": [leaf]})),
        "nested-ui": (
            {"components": [panel(label(name))]},
            Answer({"ui": [{"Panel": {"props": {}, "children": [leaf]}}]}),
        ),
    }[form]


only = pytest.mark.only
scripted = only(lambda s: s.mocked, "A real model cannot be made to commit this fault.")
model_api = only(lambda s: s.route == "model", "Only the model API has this: a transport's run is one bare turn.")
model_chooses = only(
    lambda s: s.own_transports != "webllm", "experimental_webllm_tools takes tools only in the application's phases."
)
typed_calls = only(lambda s: s.own_transports == "chrome", "Only experimental_chrome_tools has typed calls.")
webllm_tools = only(lambda s: s.own_transports == "webllm", "This is a rule of experimental_webllm_tools.")

"""The speed suite's work on a model. Each `play(do, rng, index, options)` runs one case and returns its outcome."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import _speed_cases as cases
from ._scenarios import scenario
from ._speed_cases import assistant, record, system, user
from .tools import accepts

MAX_TOKENS = 128
TEXT_TOKENS = 48


def warm_up(do):
    """Compiles the engine's code and loads its schema machinery, on words that no case has."""
    messages = [system(random.Random("warm")), user("Say which colour grass is, and why.")]
    do("say", messages=messages, maxTokens=8)
    do("extract", messages=messages, schema=record(colour=cases.STRING), maxTokens=12)


def extract(kind, do, rng, index, options):
    """One schema over many texts. An untimed text comes first, so that the instructions are cached."""
    instructions = system(random.Random(kind), "Extract the details from the user's text.")
    schema, text, answer = cases.EXTRACTIONS[kind](rng)
    if index == 0:
        do("extract", messages=[instructions, user("Nothing yet.")], schema=schema, maxTokens=16)
    outcome = do("extract", messages=[instructions, user(text)], schema=schema, maxTokens=MAX_TOKENS)
    found, expected = (json.dumps(value, sort_keys=True).casefold() for value in (outcome.get("value"), answer))
    return outcome | {"right": found == expected, "request": text}


def _sampled_call(options, index):
    lines = options.cases.read_text(encoding="utf-8-sig").split("\n")
    pool = [
        case for case in map(json.loads, filter(str.strip, lines)) if case["expect"] and 2 <= len(case["tools"]) <= 4
    ]
    random.Random(options.seed).shuffle(pool)
    return pool[index % len(pool)]


def call(do, rng, index, options):
    case = _sampled_call(options, index) if options.cases else cases.tool_call(rng, 2 + index % 3)
    outcome = do("call", messages=[system(rng), *case["messages"]], tools=case["tools"], maxTokens=MAX_TOKENS)
    made, expect = outcome.get("value"), case["expect"]
    right = (
        not outcome.get("error") and made["name"] == expect["name"] and accepts(made["arguments"], expect["arguments"])
    )
    return outcome | {"right": right, "request": case["messages"][-1]["content"]}


def workflow(name, phases, do, rng, index, options):
    """From a cold prompt. With `phases` the application names each tool, for tabside and for the peers alike."""
    plan = scenario(name, options.seed, index)
    schema = plan.schema
    if plan.components:
        [component] = plan.components
        node = record(**{component["name"]: record(props=record(**component["props"]))})
        schema = record(ui={"type": "array", "items": node, "minItems": 1})
    outcome = do(
        "workflow",
        messages=[system(rng), user(plan.request)],
        tools=[step.tool for step in plan.steps],
        steps=[vars(step) for step in plan.steps],
        schema=schema,
        components=plan.components,
        phases=phases,
        maxRounds=len(plan.steps) + 2,
        maxTokens=MAX_TOKENS,
    )
    exact_calls = outcome["calls"] == [[step.name, step.arguments] for step in plan.steps]
    return outcome | {"right": exact_calls and outcome.get("value") == plan.answer, "request": plan.request}


def sixth_turn(do, rng, index, options):
    """The fifth answer is the subject's own, so that each holds what it would in a real chat."""
    turns = cases.chat(rng)
    history = [system(rng), *turns[:9]]
    fifth = do("say", messages=history, maxTokens=12)
    if fifth.get("error"):
        return fifth
    return do("say", messages=[*history, assistant(fifth["value"]), turns[10]], maxTokens=1)


def replayed(do, rng, index, options):
    return do("say", messages=[system(rng), *cases.chat(rng)[:11]], maxTokens=1)


def long_system(prepared, do, rng, index, options):
    instructions = system(rng, cases.handbook(rng))
    if prepared:
        do("prepare", messages=[instructions])
    question = user(f"When do {rng.choice(cases.GOODS)} leave for {rng.choice(cases.CITIES)}?")
    return do("say", messages=[instructions, question], maxTokens=1)


def text(do, rng, index, options):
    messages = [system(rng), user(f"Write a long story about {rng.choice(cases.TOPICS)}.")]
    outcome = do("say", messages=messages, maxTokens=TEXT_TOKENS)
    is_short = not outcome.get("error") and outcome["generated"] < TEXT_TOKENS
    return outcome | ({"error": "It ended early, and so did less work."} if is_short else {})


@dataclass(frozen=True)
class Row:
    goal: float
    """The least that the peer's time over tabside's should be."""
    cases: int
    """By default. Rows that vary little get few."""
    play: Callable
    baseline: Callable | None = None
    """What the bare engine does instead of `play`."""
    bare: bool = False
    """Whether the bare engine is the only peer."""


ROWS = {
    **{f"extract/{kind}": Row(2.5, 5, partial(extract, kind)) for kind in cases.EXTRACTIONS},
    "call/cold": Row(2.5, 6, call),
    "workflow/ids": Row(2.5, 2, partial(workflow, "dependent", True)),
    "workflow/schema": Row(2.5, 3, partial(workflow, "worded", True)),
    "workflow/ui": Row(2.5, 3, partial(workflow, "ui-worded", True)),
    "workflow/free": Row(2.5, 2, partial(workflow, "worded", False)),
    "turn-6/cached": Row(0.97, 1, sixth_turn),
    "turn-6/replayed": Row(5, 1, sixth_turn, replayed, bare=True),
    "prepare": Row(10, 1, partial(long_system, True), partial(long_system, False), bare=True),
    "text": Row(0.97, 3, text, bare=True),
}

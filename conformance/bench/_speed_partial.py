"""Partial parsing in 4-character chunks, against the AI SDK's `parsePartialJson` on each growing prefix."""

import json
import random

from tests.support.user_python import UserPython

from ._bench import SECONDS
from ._speed_cases import CITIES, GOODS, INTEGER, NAMES, STRING, record

GOALS = {"partial/parser": 10, "partial/onPartial": 10, "partial/parser-linear": 0.8, "partial/onPartial-linear": 0.8}
SIZE = 50_000
ORDER = record(id=INTEGER, customer=record(name=STRING, city=STRING), note=STRING, paid={"type": "boolean"})
SCHEMA = record(orders={"type": "array", "items": ORDER})

PARSER = """
import json, time
from tabside._schema import PartialParser, apply_patches

def parse(text):
    start, parser, patches = time.perf_counter(), PartialParser(), []
    for at in range(0, len(text), 4):
        patches += parser.feed(text[at : at + 4])
    patches += parser.finish()
    ms = (time.perf_counter() - start) * 1000
    return {"ms": ms, "right": apply_patches(None, patches) == json.loads(text)}
parse(arg["text"])
"""
ON_PARTIAL = """
const model = await testing.scriptedModel([arg.text]);
let last, updates = 0;
const onPartial = (value) => { last = value; updates++; };
const start = performance.now();
const options = { structuredOutput: { schema: arg.schema }, onPartial };
await model.generate([{ role: 'user', content: 'Go' }], options).result();
const ms = performance.now() - start;
await model.unload();
return { ms, updates, right: JSON.stringify(last) === arg.text };
"""
AI_SDK = """
const { parsePartialJson } = await import('/files/jobs.js');
let last, updates = 0;
const start = performance.now();
for (let end = 4; end < arg.text.length + 4; end += 4, updates++) last = await parsePartialJson(arg.text.slice(0, end));
return { ms: performance.now() - start, updates, right: JSON.stringify(last.value) === arg.text };
"""


def document(size, seed):
    rng, orders, length = random.Random(seed), [], 0
    while length < size:
        customer = {"name": rng.choice(NAMES), "city": rng.choice(CITIES)}
        note = f"Wants {rng.randrange(2, 40)} {rng.choice(GOODS)}, left at the door if nobody is in."
        order = {"id": len(orders), "customer": customer, "note": note, "paid": rng.random() < 0.5}
        orders.append(json.dumps(order, separators=(",", ":")))
        length += len(orders[-1]) + 1
    return {"text": f'{{"orders":[{",".join(orders)}]}}', "schema": SCHEMA}


def records(tab, site, bench):
    """A linear row sets ten times the time for 50 KB against the time for 500 KB."""
    python = UserPython(tab, site)
    ours = {
        "partial/parser": lambda given: python.run(PARSER, given, timeout=SECONDS),
        "partial/onPartial": lambda given: tab.run(ON_PARTIAL, given, timeout=SECONDS),
    }
    for parse in ours.values():
        parse(document(SIZE // 2, "warm"))
    for index in range(bench.options.limit or 1):
        small, large = (document(size, bench.options.seed + index) for size in (SIZE, SIZE * 10))
        theirs = tab.run(AI_SDK, small, timeout=SECONDS) if any(map(bench.wants, ours)) else None
        for row, parse in ours.items():
            outcome = parse(small)
            if bench.wants(row):
                yield row, "tabside", index, outcome
                yield row, "ai-sdk", index, theirs
            if bench.wants(linear := f"{row}-linear"):
                yield linear, "tabside", index, parse(large)
                yield linear, "10 x 50 KB", index, outcome | {"ms": outcome["ms"] * 10}

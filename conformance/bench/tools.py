"""Single tool calls, with the model choosing freely, on cases in the form of the Berkeley Function Calling Leaderboard.

Each line of `--cases` has `id`, `messages`, `tools` and `expect`. `expect` is null where no tool should be called.
Otherwise it has the tool's `name` and `arguments`, which lists each one's accepted values; "" lets it be left out.
"""

import hashlib
import json
import random
import re
import sys
from collections import defaultdict
from statistics import median

from jsonschema import Draft202012Validator

from ._bench import SECONDS, share

GENERATE = """
const handled = [];
const tools = Object.fromEntries(arg.tools.map(({ name, description, inputSchema }) => [
  name,
  { description, inputSchema, execute: (args) => handled.push({ name, arguments: args }) },
]));
// The first round makes the call. Where it is a text answer instead, one piece of it settles the case.
const stop = new AbortController();
let refused = 0;
const start = performance.now();
const generation = model.generate(arg.messages, {
  tools,
  temperature: 0,
  stopWhen: () => true,
  signal: stop.signal,
  onText: () => stop.abort(),
  onToolValidationError: () => refused++,
});
const outcome = await generation.result().then(
  ({ usage, stopReason }) => ({ usage, stopReason }),
  (error) => ({ error: String(error) }),
);
return { handled, refused, answered: stop.signal.aborted, ms: Math.round(performance.now() - start), ...outcome };
"""


def kind_of(case):
    return case["id"].rpartition("_")[0]


def split_of(case):
    """The method was developed on three quarters of the cases. The rest were scored, and never read."""
    return "held_out" if hashlib.sha256(case["id"].encode()).digest()[0] % 4 == 3 else "dev"


def sample(cases, limit, seed):
    """Shuffled so that every leading part, and so an interrupted run too, has each kind in its proportion."""
    kinds = defaultdict(list)
    for case in cases:
        kinds[kind_of(case)].append(case)
    places = {}
    for group in kinds.values():
        random.Random(seed).shuffle(group)
        places |= {case["id"]: (index + 0.5) / len(group) for index, case in enumerate(group)}
    return sorted(cases, key=lambda case: places[case["id"]])[:limit]


def matches(value, accepted):
    if isinstance(accepted, dict):
        return isinstance(value, dict) and accepts(value, accepted)
    if isinstance(accepted, list):
        return isinstance(value, list) and len(value) == len(accepted) and all(map(matches, value, accepted))
    if isinstance(accepted, str) and isinstance(value, str):
        return re.sub(r"[ ,./\-_*^]", "", value).lower() == re.sub(r"[ ,./\-_*^]", "", accepted).lower()
    return value == accepted and isinstance(value, bool) == isinstance(accepted, bool)


def accepts(arguments, expected):
    expected = {name: values if isinstance(values, list) else [values] for name, values in expected.items()}
    given = all(any(matches(value, it) for it in expected.get(name, ())) for name, value in arguments.items())
    return given and all(name in arguments or "" in values for name, values in expected.items())


def score(case, outcome):
    handled, expect = outcome["handled"], case["expect"]
    if expect is None:
        right = outcome["answered"] and not handled and not outcome["refused"]
    else:
        names = [call["name"] for call in handled]
        right = names == [expect["name"]] and accepts(handled[0]["arguments"], expect["arguments"])
    schemas = {tool["name"]: Draft202012Validator(tool["inputSchema"]) for tool in case["tools"]}
    invalid = sum(not schemas[call["name"]].is_valid(call["arguments"]) for call in handled)
    facts = {"id": case["id"], "kind": kind_of(case), "split": split_of(case), "needs_call": expect is not None}
    return facts | {"right": right, "invalid": invalid} | outcome


def summarise(rows):
    def figures(part):
        return {
            "calls_right": share(row["right"] for row in part if row["needs_call"]),
            "irrelevant_without_a_call": share(row["right"] for row in part if not row["needs_call"]),
        }

    kinds = sorted({row["kind"] for row in rows})
    return {
        **figures(rows),
        "invalid_arguments_in_a_handler": sum(row["invalid"] for row in rows),
        "errors": sum("error" in row for row in rows),
        "median_ms": median(row["ms"] for row in rows),
        "by_kind": {kind: share(row["right"] for row in rows if row["kind"] == kind) for kind in kinds},
        **{split: figures([row for row in rows if row["split"] == split]) for split in ("dev", "held_out")},
    }


def run(bench):
    lines = bench.options.cases.read_text(encoding="utf-8-sig").split("\n")
    cases = [
        case for case in map(json.loads, filter(str.strip, lines)) if bench.wants(f"{case['id']} {split_of(case)}")
    ]
    cases = sample(cases, bench.options.limit, bench.options.seed)
    rows = []
    with bench.model_tab() as tab:
        for case in cases:
            rows.append(score(case, tab.run(GENERATE, case, timeout=SECONDS)))
            print(
                f"{len(rows)}/{len(cases)} {case['id']}: {'right' if rows[-1]['right'] else 'WRONG'}", file=sys.stderr
            )
            yield {"summary": summarise(rows), "cases": rows}

"""Whole workflows on random values: tool calls, then a schema or UI answer, with and without phases.

A run is right when the calls are exactly the expected ones, in order, and the output equals the expected value.
`--only` is matched against names such as "ui-nested/phases" and "lookup/free".
"""

import sys
from collections import defaultdict

from ._bench import SECONDS, share
from ._scenarios import WORKFLOWS, scenario

RUNS = 20
GENERATE = """
const { request, steps, schema, components, phases } = arg;
const calls = [];
const options = { temperature: 0, maxRounds: steps.length + 3, maxTokensPerRound: 256 };
options.tools = Object.fromEntries(steps.map(({ name, description, inputSchema, expected, result }) => {
  const execute = (args) => {
    calls.push([name, args]);
    if (JSON.stringify(args) !== JSON.stringify(expected)) throw new Error('Not found.');
    return result;
  };
  return [name, { description, inputSchema, execute }];
}));
const expose = ({ children, ...rest }) => tabside.exposeComponent(null, { ...rest, children: children?.map(expose) });
if (schema) options.structuredOutput = { schema };
else options.components = components.map(expose);
if (phases) {
  options.toolPhase = ({ completedCalls }) => {
    const step = steps[completedCalls.length];
    return step ? { type: 'tool', name: step.name } : { type: 'finalize' };
  };
}
const start = performance.now();
const outcome = await model.generate([{ role: 'user', content: request }], options).result().then(
  ({ output, usage, stopReason }) => ({ output, usage, stopReason }),
  (error) => ({ error: String(error) }),
);
return { calls, ms: Math.round(performance.now() - start), ...outcome };
"""


def play(tab, plan, phases):
    steps = [{**step.tool, "expected": step.arguments, "result": step.result} for step in plan.steps]
    given = {"request": plan.request, "steps": steps, "schema": plan.schema, "components": plan.components}
    outcome = tab.run(GENERATE, given | {"phases": phases}, timeout=SECONDS)
    exact_calls = outcome["calls"] == [[step.name, step.arguments] for step in plan.steps]
    right = exact_calls and outcome.get("output") == plan.answer
    return {"right": right, "request": plan.request, "expected": plan.answer} | outcome


def run(bench):
    jobs = [
        (workflow, mode) for workflow in WORKFLOWS for mode in ("phases", "free") if bench.wants(f"{workflow}/{mode}")
    ]
    rows = defaultdict(list)
    with bench.model_tab() as tab:
        for index in range(bench.options.limit or RUNS):
            for workflow, mode in jobs:
                name = f"{workflow}/{mode}"
                rows[name].append(play(tab, scenario(workflow, bench.options.seed, index), mode == "phases"))
                print(f"{name} {index + 1}: {'right' if rows[name][-1]['right'] else 'WRONG'}", file=sys.stderr)
                summary = {name: share(row["right"] for row in runs) for name, runs in rows.items()}
                yield {"summary": summary, "runs": rows}

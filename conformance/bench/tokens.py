"""How much WebLLM and Chrome's model are made to read and write, against replaying the history on each request.

The real bridges drive scripted engines, so these are counts and not times. They are taken from what the engine
received. WebLLM's own cache logic runs, over a tokenizer with one token for each byte; Chrome's are characters.
"Replayed" is what the same requests would feed if nothing were kept between them: the whole prompt, every time.
The scripted models have no profile, so tools take the asked route unless the application gives phases.
Run alone with `python -m conformance.bench.tokens`.
"""

import json
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import launch_chromium
from tests.support.scripted_engines import SPECIAL, prepare
from tests.support.site import Site
from tests.support.tab import Tab

from ._scenarios import scenario
from ._table import table

SYSTEM = (
    "You are the assistant of a small library. Answer in two or three plain sentences. Say so when you do not know, "
    "and never guess at opening hours, fees or whether a book is on the shelf."
)
TOPICS = ("rivers", "bridges", "lighthouses", "canals", "harbours", "ferries")
CONVERSE = """
const { work, engine } = arg;
const created = [];
const script = engine === 'webllm' ? scriptWebLlm(work.replies) : scriptChrome(work.replies);
if (engine === 'chrome') {
  const { create } = LanguageModel;
  LanguageModel.create = (options) => (created.push(...(options.initialPrompts ?? [])), create(options));
}
const model = await loadLanguageModel(engine === 'webllm' ? MODEL_URL : undefined, { engine, ...arg.load });
const options = {};
if (work.steps) {
  const tool = ({ tool: { name, ...rest }, result }) => [name, { ...rest, execute: () => result }];
  options.tools = Object.fromEntries(work.steps.map(tool));
  options.structuredOutput = { schema: work.schema };
}
if (work.phased) {
  options.toolPhase = ({ completedCalls: { length } }) =>
    length < work.steps.length ? { type: 'tool', name: work.steps[length].tool.name } : { type: 'finalize' };
}
const messages = [{ role: 'system', content: work.system }];
let result;
for (const content of work.requests) {
  messages.push({ role: 'user', content });
  result = await model.generate(messages, options).result();
  messages.push(...result.newMessages);
}
await model.unload();
return JSON.stringify({ answer: result.output ?? result.text, prompts: script.prompts, created });
"""


def _workflow(phased):
    case = scenario("dependent", 0, 0)
    replies = []
    for step in case.steps:
        replies += [step.arguments] if phased else [step.name, step.arguments]
    replies += [case.answer] if phased else ["none", case.answer]
    return {
        "requests": [case.request],
        "replies": [json.dumps(reply) for reply in replies],
        "answer": case.answer,
        "steps": [{"tool": step.tool, "result": step.result} for step in case.steps],
        "schema": case.schema,
        "phased": phased,
    }


def _chat():
    replies = [
        f"There is a shelf on {topic} in the reading room, beside the maps. Ask at the desk for the older volumes."
        for topic in TOPICS
    ]
    requests = [f"Do you have anything on {topic}, and where would I find it?" for topic in TOPICS]
    return {"requests": requests, "replies": replies, "answer": replies[-1]}


def _webllm(seen, replies):
    whole = [len(re.sub("|".join(map(re.escape, SPECIAL)), "_", one["text"]).encode()) for one in seen["prompts"]]
    cached = sum(one["cached"] for one in seen["prompts"])
    return sum(whole) - cached, sum(whole), sum(len(reply.encode()) + 1 for reply in replies)


def _characters(content):
    if isinstance(content, list):
        return sum(map(_characters, content))
    return len(content) if isinstance(content, str) else _characters(content.get("content", content.get("value")))


def _chrome(seen, replies):
    """A clone costs nothing, and the bridge has Chrome leave a response's constraint out of the input."""
    added = _characters([one["input"] for one in seen["prompts"]])
    histories = [one["history"] for one in seen["prompts"]]
    return added + _characters(seen["created"]), added + _characters(histories), _characters(replies)


ENGINES = {"webllm": ("tokens", _webllm, {"contextSize": 4096}), "chrome": ("characters", _chrome, {})}
WORKS = {
    "two dependent calls, then a schema": _workflow(phased=False),
    "the same, with toolPhase": _workflow(phased=True),
    "six-turn chat": _chat(),
}


def _row(tab, engine, name, work):
    unit, count, load = ENGINES[engine]
    seen = json.loads(tab.run(CONVERSE, {"work": work | {"system": SYSTEM}, "engine": engine, "load": load}))
    if seen["answer"] != work["answer"] or len(seen["prompts"]) != len(work["replies"]):
        raise AssertionError(f"{engine} did not follow the script of {name!r}: {seen}")
    fed, replayed, generated = count(seen, work["replies"])
    counts = {"Requests": len(seen["prompts"]), "Generated": generated, "Fed": fed, "Replayed": replayed}
    return {"Engine": engine, "Work": name, "Unit": unit, **counts, "Replayed / fed": round(replayed / fed, 2)}


def measure():
    with (
        TemporaryDirectory() as folder,
        Site(Path(folder)) as site,
        sync_playwright() as playwright,
        launch_chromium(playwright, ["--enable-unsafe-webgpu"]) as browser,
        redirect_stdout(sys.stderr),  # a tab prints its console
    ):
        tab = Tab(browser.new_page())
        tab.load(site)
        prepare(tab, site)
        rows = [_row(tab, engine, name, work) for engine in ENGINES for name, work in WORKS.items()]
    return {"summary": table([rows[0], *(row.values() for row in rows)]), "rows": rows}


if __name__ == "__main__":
    print("\n".join(measure()["summary"]))

"""The page's longest task while a 50 KB tree streams under a 200-message history, in each renderer.

The model is scripted, so that tokens come far faster than from any real one. Tasks are read from Chromium's own
trace of the page's main thread, and so include style, layout and paint.
Run alone with `python -m conformance.bench.frames`.
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import launch_chromium
from tests.support.site import Site
from tests.support.tab import Tab

LIMIT_MS = 50
HISTORY = 200
TREE_BYTES = 50_000
APPS = Path(__file__).with_name("frames_apps.tsx")


def _card(number):
    lines = [{"Line": {"props": {}, "children": f"Line {line} of card {number}, in a few words."}} for line in range(3)]
    return {"Card": {"props": {"title": f"Card {number}"}, "children": lines}}


def _answer(cards):
    return json.dumps({"ui": cards}, separators=(",", ":"))


def _workload():
    messages = []
    for number in range(HISTORY // 2):
        answer = {"text": _answer([_card(number)]), "reasoning": "", "toolCalls": [], "status": "complete"}
        messages += [
            {"id": f"u{number}", "role": "user", "createdAt": "", "status": "sent", "content": f"Question {number}"},
            {"id": f"a{number}", "role": "assistant", "createdAt": "", **answer},
        ]
    cards = []
    while len(_answer(cards)) < TREE_BYTES:
        cards.append(_card(len(cards)))
    return {"saved": {"version": 1, "messages": messages}, "answer": _answer(cards)}, HISTORY // 2 + len(cards)


def _page_tasks(trace):
    events = json.loads(trace)["traceEvents"]
    start, end = (next(event for event in events if event["name"] == name) for name in ("send", "shown"))
    tasks = (event for event in events if event["name"] == "RunTask" and event["tid"] == start["tid"])
    return [task for task in tasks if "dur" in task and start["ts"] - task["dur"] <= task["ts"] <= end["ts"]]


def _run(browser, site, apps, renderer):
    workload, cards = _workload()
    tab = Tab(browser.new_page())
    tab.load(site)
    tab.run(
        """
        const model = await testing.scriptedModel([arg.answer], { delayMs: 0.1 });
        window.send = await (await import(arg.apps))[arg.renderer](model, arg.saved);
        window.cards = async (count) => {
          while (document.querySelectorAll('section p:nth-of-type(3)').length < count) {
            await new Promise(requestAnimationFrame);
          }
          await new Promise(requestAnimationFrame);
          await new Promise(requestAnimationFrame);
        };
        await cards(arg.saved.messages.length / 2);
        """,
        {**workload, "apps": apps, "renderer": renderer},
    )
    browser.start_tracing(page=tab.page, categories=["disabled-by-default-devtools.timeline", "blink.user_timing"])
    script = """
        performance.mark('send');
        const { error } = await send('One more');
        if (error) throw error;
        await cards(arg);
        performance.mark('shown');
    """
    tab.run(script, cards, timeout=180)
    tasks = _page_tasks(browser.stop_tracing())
    tab.page.close()
    return {
        "longest_task_ms": round(max(task["dur"] for task in tasks) / 1000, 1),
        "longest_task_cpu_ms": round(max(task.get("tdur", 0) for task in tasks) / 1000, 1),
        "tasks_over_50_ms": sum(task["dur"] > LIMIT_MS * 1000 for task in tasks),
    }


def measure(renderers=("element", "react", "angular")):
    with TemporaryDirectory() as folder, Site(Path(folder)) as site, sync_playwright() as playwright:
        apps = site.bundle(APPS)
        with launch_chromium(playwright) as browser, redirect_stdout(sys.stderr):  # a tab prints its console
            return {renderer: _run(browser, site, apps, renderer) for renderer in renderers}


if __name__ == "__main__":
    print(json.dumps(measure()))

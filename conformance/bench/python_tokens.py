"""What one token costs through the Python API, on the scripted engine, in stock Pyodide on a page.

The time is the whole call's, divided by its tokens. Run alone with `python -m conformance.bench.python_tokens`.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import launch_chromium
from tests.support.site import Site
from tests.support.tab import Tab
from tests.support.user_python import UserPython

TARGET_MS = 0.2
TOKENS = 2_000
PROGRAM = """
import statistics, time

async def listener(model):
    heard = []
    await model.generate("Go", on_text=heard.append)
    return heard

async def async_for(model):
    return [event async for event in model.generate_stream("Go") if event.type == "text"]

async def partial_values(model):
    stream = model.generate_stream("Go", structured_output=dict[str, list[str]])
    return [event async for event in stream if event.type == "text"]

async def blocking_for(model):
    return [event for event in tabside.sync.LanguageModel(model).generate_stream("Go") if event.type == "text"]

async def cost(read):
    words = ['", "' if index % 10 == 9 else "word" for index in range(arg["tokens"] - 2)]
    model = scripted_model([{"text": ['{"a": ["', *words, '"]}']}])
    start = time.perf_counter()
    assert len(await read(model)) == arg["tokens"]
    return (time.perf_counter() - start) * 1000 / arg["tokens"]

readers = (listener, async_for, partial_values, blocking_for)
{read.__name__: statistics.median([await cost(read) for _ in range(arg["rounds"])]) for read in readers}
"""


def measure(rounds=7):
    """Returns the median milliseconds a token for each way of reading, and whether all meet the target."""
    with TemporaryDirectory() as folder, Site(Path(folder)) as site, sync_playwright() as playwright:
        tab = Tab(launch_chromium(playwright).new_page())
        tab.page.goto(site.url)
        costs = UserPython(tab, site).run(PROGRAM, {"tokens": TOKENS, "rounds": rounds})
    return {f"{name}_ms": round(ms, 4) for name, ms in costs.items()} | {"met": max(costs.values()) < TARGET_MS}


if __name__ == "__main__":
    print(json.dumps(measure()))

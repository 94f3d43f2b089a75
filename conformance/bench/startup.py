"""`preload()` against stock Pyodide importing asyncio and jsonschema, each in a new worker on a new page.

Both get the same pinned files and a returning visitor's caches. They take turns, so noise falls on both alike.
`preload()` imports what loading a model needs. The rest follows during that load, and jsonschema at its first use.
Run alone with `python -m conformance.bench.startup`.
"""

import json
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import QUIET, find_chromium
from tabside.cli.server import ISOLATED
from tests.support import ROOT, pyodide_wheels
from tests.support.site import Site
from tests.support.tab import Tab

STOCK_WORKER = """
import { loadPyodide } from '/stock/pyodide.mjs';
const pyodide = await loadPyodide({ packages: WHEELS });
pyodide.runPython('import asyncio, jsonschema');
onmessage = () => postMessage(pyodide.runPython('jsonschema.validate([1], {"type": "array"}); 1'));
postMessage('ready');
"""
SUBJECTS = {
    "tabside": "await tabside.preload();",
    "stock": """
        const worker = new Worker('/files/stock.js', { type: 'module' });
        await new Promise((onmessage, onerror) => Object.assign(worker, { onmessage, onerror }));
    """,
}
# Chromium caches compiled WebAssembly only after enough of it has run, so a first visit uses its Python as well.
FIRST_VISIT = {
    "tabside": """
        const model = await testing.scriptedModel(['[1]']), structuredOutput = { schema: { type: 'array' } };
        await model.generate([{ role: 'user', content: 'Hi' }], { structuredOutput }).result();
    """,
    "stock": "await new Promise((onmessage) => Object.assign(worker, { onmessage }).postMessage('validate'));",
}


def _time(context, site, body):
    tab = Tab(context.new_page())
    tab.load(site)
    elapsed = tab.run(f"const start = performance.now(); {body} return performance.now() - start")
    tab.page.close()
    return elapsed


def measure(rounds=7):
    """Returns the median of each subject in milliseconds, and their ratio."""
    headers = ISOLATED | {"Cache-Control": "max-age=3600"}
    with TemporaryDirectory() as folder, Site(Path(folder), headers) as site, sync_playwright() as playwright:
        site.mount("/stock", ROOT / "node_modules/pyodide")
        wheels = [site.mount(f"/wheels/{path.name}", path) for path in pyodide_wheels()]
        site.write("stock.js", STOCK_WORKER.replace("WHEELS", json.dumps(wheels)))
        # Only a profile on disk has an HTTP cache that holds files of this size.
        profile = Path(folder, "profile")
        with playwright.chromium.launch_persistent_context(
            profile, executable_path=find_chromium(), args=QUIET
        ) as context:
            for name, body in SUBJECTS.items():
                _time(context, site, body + FIRST_VISIT[name] + "await new Promise((done) => setTimeout(done, 3000));")
            runs = [{name: _time(context, site, body) for name, body in SUBJECTS.items()} for _ in range(rounds)]
    medians = {name: median(run[name] for run in runs) for name in SUBJECTS}
    return {
        **{f"{name}_ms": round(ms) for name, ms in medians.items()},
        "speedup": round(medians["stock"] / medians["tabside"], 2),
    }


if __name__ == "__main__":
    print(json.dumps(measure()))

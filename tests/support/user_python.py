"""A user's own Python: stock Pyodide, on a page or in a worker, with the wheel installed by micropip.

    python = UserPython(new_tab(url=site.url), site, "worker")     # or "page"; needs a whole `npm run build`
    text = python.run('''
        async with await tabside.load_language_model(arg) as model:
            result = await model.generate("Hello")
        result.text
    ''', tiny_url)

`run` allows top-level `await`, and gives the last expression by way of JSON (dataclasses become dicts). Names last
from one run to the next, and `asyncio`, `tabside` and `scripted_model` are there from the start. An exception
becomes a ScriptError with its `code` and traceback.
"""

import json
import re
import textwrap

from scripts.wheel import fetch_pinned
from tabside.cli.models import find_model
from tabside.cli.serve import add_playground
from tabside.cli.server import Server

from . import DIST, ROOT
from .tab import ScriptError

START = """
import { loadPyodide } from '/stock/pyodide.mjs';
export async function start({ micropip, setup }) {
  const pyodide = await loadPyodide({ packages: [micropip] });
  const run = await pyodide.runPythonAsync(setup);
  return { pyodide, run: async (...given) => await run(...given) };
}
"""
WORKER = """
import { start } from './user-python.js';
let python;
onmessage = async ({ data, ports: [port] }) => {
  try {
    if (!python) return port.postMessage({ value: void (python = await start(data)) });
    port.postMessage({ value: await python.run(...data) });
  } catch (error) {
    port.postMessage({ error: String(error) });
  }
};
"""
OPEN = {
    "page": "window.python = await (await import('/files/user-python.js')).start(arg);",
    "worker": """
        const worker = new Worker('/files/user-python-worker.js', { type: 'module' });
        const ask = (data) => new Promise((resolve, reject) => {
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.value));
          worker.postMessage(data, [port2]);
        });
        await ask(arg);
        window.python = { run: (...given) => ask(given) };
    """,
}
SETUP = """
import asyncio, dataclasses, json, traceback
import micropip
from pyodide.code import eval_code_async

await micropip.install("tabside-browser", index_urls=INDEX)
import tabside
from tabside.testing import scripted_model

async def run(code, given):
    globals()["arg"] = json.loads(given)
    try:
        return json.dumps({"value": await eval_code_async(code, globals())}, default=dataclasses.asdict)
    except (Exception, asyncio.CancelledError) as error:
        found = {"code": getattr(error, "code", None), "message": str(error), "trace": traceback.format_exc()}
        return json.dumps({"error": found})
run
"""


class UserPython:
    def __init__(self, tab, site, where="page", *, assets_url="/dist/"):
        """With `assets_url=None`, tabside keeps its default and asks a CDN for the engines."""
        if not (DIST / "wheels").exists():
            raise FileNotFoundError("dist/wheels/ is missing. Run: npm run build")
        self.tab = tab
        self._site = site
        site.mount("/stock", ROOT / "node_modules/pyodide")
        site.write("user-python.js", START)
        site.write("user-python-worker.js", WORKER)
        micropip = f"{site.url}/dist/wheels/{next(DIST.glob('wheels/micropip-*.whl')).name}"
        tab.run(OPEN[where], {"micropip": micropip, "setup": SETUP.replace("INDEX", repr(f"{site.url}/dist/wheels"))})
        self.run("tabside.configure(assets_url=arg)", assets_url)

    def run(self, code, arg=None, *, timeout=60):
        given = [textwrap.dedent(code), json.dumps(arg)]
        outcome = json.loads(self.tab.run("return await python.run(...arg)", given, timeout=timeout))
        if "error" in outcome:
            raise ScriptError(**outcome["error"])
        return outcome["value"]

    def install_pydantic(self):
        wheels = fetch_pinned(ROOT / "tests/support/pydantic-wheels.txt")
        urls = [self._site.mount(f"/pydantic/{wheel.name}", wheel) for wheel in wheels]
        self.run("await micropip.install(arg, deps=False)", urls)


def ask_example(tab, model, models_folder, timeout):
    """Asks the question of web/python/, served as `npm start` serves it. Gives the texts that the page then shows."""
    page, asked = tab.page, []
    server = Server()
    add_playground(server, models_folder, find_model(str(model), models_folder))
    with server:
        page.context.on("request", lambda request: asked.append(request.url))
        page.goto(f"{server.url}/python/")
        page.get_by_role("button", name="Ask").click(timeout=60_000)
        ended = page.get_by_role("status").filter(has_not_text=re.compile("^(Ready|Loading|Thinking)"))
        ended.wait_for(timeout=timeout * 1000)
    assert all(url.removeprefix("blob:").startswith(server.url) for url in asked), asked
    return {name: page.inner_text(f"#{name}") for name in ("status", "calls", "answer")}

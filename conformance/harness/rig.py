"""One page, on which one API meets one engine."""

import time
from pathlib import Path

import pytest

from tests.support.scripted_engines import WEBLLM
from tests.support.tab import Tab
from tests.support.user_python import UserPython

HERE = Path(__file__).parent
SECONDS = 1800
"""For one step. It may hold a download, or run on a GPU that is emulated in software."""

DEVICE = """
const { vendor, architecture, description } = (await navigator.gpu?.requestAdapter())?.info ?? {};
const { gpu, cores, memoryGb, threads } = await tabside.detectCapabilities();
return { adapter: gpu && { vendor, architecture, description, ...gpu }, cores, memoryGb, isolated: threads }
"""


class Rig:
    """`stage` is what the target's pages share: its browser, its model's address and its facts for the report."""

    def __init__(self, stage, api, site, aimock):
        self.stage, self.site, self.aimock = stage, site, aimock
        self.target = stage.target
        self.loaded = False
        self._api = api
        self.tab = Tab(stage.context.new_page())
        self.tab.load(site)
        self.tab.run("window.harness = await import(arg)", site.bundle(HERE / "engines.js"))
        stage.facts.update(self.tab.run(DEVICE))
        if self.target.engine == "chrome":
            self._find_chrome()
        elif aimock:
            self.tab.run("window.engine = harness.fakeWebLlm(arg)", aimock.url)
        if api == "python":
            self._python = UserPython(self.tab, site)
            self._python.run((HERE / "in_python.py").read_text())
        else:
            self.tab.run(
                "window.steps = await import(arg); await tabside.preload()", site.bundle(HERE / "in_javascript.js")
            )
        self._idle_workers = set(self.tab.page.workers)

    def do(self, verb, step=None):
        seconds = 60 if self.aimock else SECONDS
        if self._api == "python":
            return self._python.run(f"await {verb}(arg)", step, timeout=seconds)
        return self.tab.run(f"return steps.{verb}(arg)", step, timeout=seconds)

    def load(self):
        if self.loaded:
            return
        options = {"engine": self.target.engine, **({} if self.aimock else self.stage.load_options)}
        over_engine = bool(self.aimock) and self.target.engine == "webllm"
        start = time.perf_counter()
        info = self.do("load", {"source": self.stage.source, "options": options, "overEngine": over_engine})
        self.stage.facts["loaded"] = info
        self.stage.facts.setdefault("loadSeconds", {}).setdefault(self._api, round(time.perf_counter() - start, 2))
        self.loaded = True

    def unload(self):
        if self.loaded:
            self.loaded = False
            self.do("unload")

    def lend_webllm(self):
        """Gives the page an engine that the application owns."""
        script = "window.engine ??= await harness.realWebLlm(...arg)"
        self.tab.run(script, [self.site.mount("/web-llm.js", WEBLLM), self.stage.source], timeout=SECONDS)

    def held(self):
        return self.tab.run("return harness.held") | {"workers": len(set(self.tab.page.workers) - self._idle_workers)}

    def eventually(self, read, expected, seconds=10):
        """A release may follow the end of the call that asked for it."""
        deadline = time.monotonic() + seconds
        while (found := read()) != expected and time.monotonic() < deadline:
            self.tab.page.wait_for_timeout(10)
        assert found == expected

    def _find_chrome(self):
        if self.aimock:
            self.tab.run("harness.fakeChrome(arg)", self.aimock.url)
        elif not (status := self.tab.run("return globalThis.LanguageModel?.availability()")) or status == "unavailable":
            pytest.fail(f"This browser has no built-in model: the Prompt API is {status or 'missing'}.", pytrace=False)
        self.tab.run("harness.countSessions()")
        self.tab.page.click("html")  # Chrome starts a download only after a click

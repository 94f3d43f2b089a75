"""Runs every test that takes `case` on each target, API and route, and writes the report."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pytest

from tests.support import ROOT

from .aimock import Aimock
from .browsers import open_browser
from .case import Case
from .report import Report
from .rig import Rig
from .targets import APIS, Setup, Target, read_targets, serve_model

REPORT = pytest.StashKey[Report]()
TARGETS = pytest.StashKey[list[Target]]()
NOTHING_HELD = {"sessions": 0, "streams": 0, "workers": 0}


def pytest_addoption(parser):
    add = parser.getgroup("conformance").addoption
    add("--target", action="append", metavar="ENGINE[:MODEL]", help="run only the scenarios, on this; may be repeated")
    add("--api", choices=APIS, help="run through this API alone")
    add("--load-options", type=json.loads, default={}, metavar="JSON", help="more options of loadLanguageModel")
    add("--require-quality", action="store_true", help="fail the run if a real model misses an answer")
    add("--reports", default=ROOT / "reports", metavar="FOLDER", help="where the report goes")


def pytest_configure(config):
    config.addinivalue_line("markers", "only(applies, reason): skip the setups for which applies(setup) is false")
    config.addinivalue_line("markers", "last: run after the other scenarios on the same page")
    config.stash[TARGETS] = read_targets(config.getoption("target") or ["aimock", "wllama"])
    config.stash[REPORT] = Report(config)
    config.pluginmanager.register(config.stash[REPORT])


def _setups(config):
    apis = [config.getoption("api")] if config.getoption("api") else APIS
    return [Setup(target, api, route) for target in config.stash[TARGETS] for api in apis for route in target.routes]


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("setup", _setups(metafunc.config), ids=str)


def _page_of(setup):
    """An engine that the application owns gets a page of its own, so that no two models are in memory."""
    return setup.target, setup.api, setup.route == "experimental" and not setup.mocked


def pytest_collection_modifyitems(config, items):
    pages = list(dict.fromkeys(map(_page_of, _setups(config))))
    scenarios = [item for item in items if "case" in item.fixturenames]
    others = [item for item in items if "case" not in item.fixturenames]
    for item in scenarios:
        for applies, reason in (mark.args for mark in item.iter_markers("only")):
            if not applies(item.callspec.params["setup"]):
                item.add_marker(pytest.mark.skip(reason))
    scenarios.sort(
        key=lambda i: (pages.index(_page_of(i.callspec.params["setup"])), bool(i.get_closest_marker("last")))
    )
    if config.getoption("target"):
        config.hook.pytest_deselected(items=others)
        others = []
    items[:] = scenarios + others


@dataclass
class Stage:
    target: Target
    context: Any
    source: str | None
    load_options: dict
    facts: dict


class Rigs:
    """Keeps one browser and one page open. A page that could not be set up is not tried again."""

    def __init__(self, config, playwright, site):
        self._config, self._playwright, self._site = config, playwright, site
        self._stack = ExitStack()
        self._stage = self._aimock = self._rig = self._page = self._failure = None

    def get(self, setup):
        if self._page != _page_of(setup):
            self._page, self._failure = _page_of(setup), None
            try:
                self._open(setup)
            except (Exception, pytest.fail.Exception) as error:
                self._failure = f"{setup.target.name} could not be set up. {error}"
        if self._failure:
            pytest.fail(self._failure, pytrace=False)
        return self._rig

    def close(self):
        self._stack.close()
        self._stage = None

    def _open(self, setup):
        if self._stage and self._stage.target == setup.target:
            for page in self._stage.context.pages[1:]:
                page.close()
        else:
            self.close()
            self._stage = self._new_stage(setup.target)
        self._rig = rig = Rig(self._stage, setup.api, self._site, self._aimock)
        if setup.mocked:
            return
        if setup.own_transports == "webllm":
            rig.lend_webllm()
            return
        rig.load()
        if setup.own_transports == "chrome":  # its model is downloaded now
            rig.unload()

    def _new_stage(self, target):
        facts = self._config.stash[REPORT].facts(target)
        source, facts["files"] = serve_model(target, self._site)
        self._aimock = self._stack.enter_context(Aimock()) if target.mocked else None
        context = self._stack.enter_context(open_browser(self._playwright, target, self._config.getoption("headed")))
        facts["browser"] = context.new_cdp_session(context.pages[0]).send("Browser.getVersion")["product"]
        return Stage(target, context, source, self._config.getoption("load_options"), facts)


@pytest.fixture(scope="package")
def rigs(pytestconfig, playwright, site):
    rigs = Rigs(pytestconfig, playwright, site)
    yield rigs
    rigs.close()


@pytest.fixture
def case(rigs, setup, record_property):
    rig = rigs.get(setup)
    if setup.route != "experimental":
        rig.load()
    case = Case(rig, setup)
    record_property("quality", case.quality)
    yield case
    # A real model is too slow to load for each case, so the `unload` scenario counts for it.
    if setup.mocked or setup.route == "experimental":
        rig.unload()
        rig.eventually(rig.held, NOTHING_HELD)
    errors, rig.tab.errors[:] = list(rig.tab.errors), []
    assert not errors, "Uncaught on the page"

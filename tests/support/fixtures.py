"""The pytest plugin behind the fixtures that tests/conftest.py describes."""

from contextlib import ExitStack

import pytest

from tabside.cli.chromium import launch_chromium
from tabside.cli.server import ISOLATED

from . import DIST
from .site import Site
from .tab import Tab
from .tiny_model import write_checkpoint, write_tiny_gguf

WEBGPU = "--enable-unsafe-webgpu"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Once started, Playwright's blocking API holds this thread's event loop, so asyncio tests must come first."""
    items.sort(key=lambda item: "playwright" in item.fixturenames)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="session")
def serve(files):
    if not DIST.exists():
        pytest.fail("dist/ is missing. Run: npm run build")
    with ExitStack() as stack:
        yield lambda headers=ISOLATED: stack.enter_context(Site(files, headers))


@pytest.fixture(scope="session")
def site(serve):
    return serve()


@pytest.fixture(scope="session")
def plain_site(serve):
    return serve({})


@pytest.fixture(scope="session")
def tiny_checkpoint(files):
    return write_checkpoint(files / "tiny-checkpoint")


@pytest.fixture(scope="session")
def tiny_gguf(files):
    return write_tiny_gguf(files / "tiny").rename(files / "tiny.gguf")


@pytest.fixture(scope="session")
def tiny_url(tiny_gguf):
    return f"/files/{tiny_gguf.name}"


@pytest.fixture(scope="session")
def chromium(playwright):
    browsers = {}

    def get(flags=(), executable=None):
        key = (tuple(flags), executable)
        if key not in browsers:
            browsers[key] = launch_chromium(playwright, flags, executable)
        return browsers[key]

    yield get
    for browser in browsers.values():
        browser.close()


@pytest.fixture(scope="session")
def browser(chromium):
    """Takes the place of pytest-playwright's, so that its `page` and `context` use the same Chromium."""
    return chromium()


class Tabs:
    """Opens tabs, each with storage of its own unless it is opened `beside` another."""

    def __init__(self, chromium, site):
        self._chromium = chromium
        self._site = site
        self._tabs = []

    def __call__(self, site=None, *, url=None, webgpu=False, flags=(), executable=None, beside=None, **context):
        browser = self._chromium([*flags, WEBGPU] if webgpu else flags, executable)
        tab = Tab((beside.page.context if beside else browser.new_context(**context)).new_page())
        self._tabs.append(tab)
        if url:
            tab.page.goto(url)
        else:
            tab.load(site or self._site)
        return tab

    def check(self):
        errors = [error for tab in self._tabs for error in tab.errors]
        for tab in self._tabs:
            tab.errors.clear()
        assert not errors, "Uncaught on the page:\n" + "\n".join(errors)

    def close(self):
        for context in {tab.page.context for tab in self._tabs}:
            context.close()
        self.check()


@pytest.fixture
def new_tab(chromium, site):
    tabs = Tabs(chromium, site)
    yield tabs
    tabs.close()


@pytest.fixture(scope="module")
def new_module_tab(chromium, site):
    tabs = Tabs(chromium, site)
    yield tabs
    tabs.close()


@pytest.fixture(scope="module")
def module_tab(new_module_tab):
    return new_module_tab()


@pytest.fixture
def tab(module_tab, new_module_tab):
    yield module_tab
    new_module_tab.check()

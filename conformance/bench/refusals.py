"""How long the page's API takes to refuse input that is past each limit, in milliseconds."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import launch_chromium
from tests.support.refusals import REFUSALS, SETUP
from tests.support.site import Site
from tests.support.tab import Tab

TIME = """
const it = {};
const times = [];
while (times.length < 7) {{
  const start = performance.now();
  const code = await ({}).catch((error) => error.code);
  if (code !== 'LIMIT_EXCEEDED') throw new Error('It was not refused.');
  times.push(performance.now() - start);
}}
return times;
"""


def measure():
    with (
        TemporaryDirectory() as folder,
        Site(Path(folder)) as site,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        tab = Tab(browser.new_page())
        tab.load(site)
        tab.run(SETUP)
        return {name: round(median(tab.run(TIME.format(*scripts))), 1) for name, scripts in REFUSALS.items()}

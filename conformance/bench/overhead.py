"""What tabside itself costs: every feature through every interface, at the usual size and at ten times that.

The model is scripted and answers at once, so a figure is all overhead: the median milliseconds from the call to the
whole answer, streamed and checked. Set-up is not timed, and the first run of each warms the caches for the others.
React and Angular are development builds, and include rendering but not paint. The AI SDK and AG-UI include their own
library's time. A blank is a feature that the interface lacks, and "refused" a job past one of its limits.
Run alone with `python -m conformance.bench.overhead [FEATURE_PATTERN]`.
"""

import json
import re
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside.cli.chromium import launch_chromium
from tests.support.site import Site
from tests.support.tab import ScriptError, Tab
from tests.support.user_python import UserPython

from ._overhead_cases import JOBS, picture
from ._table import table

HERE = Path(__file__).parent
SCALES = (1, 10)
RUNS, SLOW_RUNS, SLOW_MS = 5, 3, 100
# Each column's function in overhead_page.js or _overhead_python.py, and the kinds of job that it cannot do.
PAGE = {
    "JavaScript": ("javascript", {"restore"}),
    "createChat": ("chat", {"count"}),
    "Transport": ("transport", {"count", "restore"}),
    "React": ("react", {"count"}),
    "Angular": ("angular", {"count"}),
    "AI SDK": ("aiSdk", {"count", "restore", "uiSchema"}),
    "AG-UI": ("agUi", {"count", "restore"}),
}
PYTHON = {
    "Python": ("python", {"restore"}),
    "Python chat": ("python_chat", {"count"}),
    "Python engine API": ("engine_api", {"count", "restore", "schema", "uiSchema"}),
}


def _median(job, column, once):
    times = []
    while len(times) < (SLOW_RUNS if times and min(times) > SLOW_MS else RUNS):
        try:
            outcome = once()
        except ScriptError as error:
            if error.code != "LIMIT_EXCEEDED":
                raise
            return "refused"
        wanted = (job["expected"], [{"city": "Oslo"}] * ("tools" in job))
        if (outcome.get("answer"), outcome["calls"]) != wanted:
            raise AssertionError(f"{job['feature']} through {column} went wrong: {str(outcome)[:300]}")
        times.append(outcome["ms"])
    return round(median(times), 1)


def _row(job, tab, python):
    def on_page(name):
        return json.loads(tab.run("return page.once(arg)", name))

    tab.run("await page.take(JSON.parse(arg))", json.dumps(job))
    python.run("await take(arg)", job)
    row = {"Feature": job["feature"], "Size": job["size"]}
    for columns, once in ((PAGE, on_page), (PYTHON, partial(python.run, "await once(arg)"))):
        for column, (name, lacks) in columns.items():
            row[column] = None if lacks & {job["action"], *job} else _median(job, column, partial(once, name))
    print(row)
    return row


def measure(only=""):
    jobs = [job for make in JOBS for job in map(make, SCALES) if re.search(only, job["feature"])]
    with (
        TemporaryDirectory() as folder,
        Site(Path(folder)) as site,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
        redirect_stdout(sys.stderr),  # progress, and a tab's console
    ):
        for scale in SCALES:
            site.write(f"{scale}.png", picture(scale))
        tab, other = Tab(browser.new_page()), Tab(browser.new_page())
        tab.load(site)
        tab.run("window.page = await import(arg)", site.bundle(HERE / "overhead_page.js"))
        other.page.goto(site.url)
        python = UserPython(other, site)
        python.run((HERE / "_overhead_python.py").read_text(encoding="utf-8"))
        rows = [_row(job, tab, python) for job in jobs]
    return {"summary": table([["Feature", "Size", *PAGE, *PYTHON], *(row.values() for row in rows)]), "rows": rows}


if __name__ == "__main__":
    print("\n".join(measure(*sys.argv[1:])["summary"]))

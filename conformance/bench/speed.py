"""tabside against each peer, in one browser, on the same model file, threads and context size, all greedy.

Subjects take turns, so that only one has a model loaded. A time runs from the user's call to the validated result; a
first token is a whole call for one token. `--only` is matched against rows such as "extract/flat", "turn-6/cached",
"load" and "partial/parser". `--model` is a name, which is packed for both engines, or ready files: one, or two with a
comma between. `--cases` replaces the tool calls with a sample of that file's.
"""

import json
import random
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside._errors import TabsideError
from tabside.cli.chromium import QUIET, find_chromium
from tabside.cli.models import find_model
from tabside.cli.server import ISOLATED
from tests.support import ROOT
from tests.support.site import BLANK, Site
from tests.support.tab import Tab

from . import _speed_partial as partial
from ._bench import SECONDS
from ._speed_report import chart, lines, results
from ._speed_rows import ROWS, warm_up

FOLDER = Path(__file__).with_name("peers")
PEERS = {"wllama": ["wllama"], "transformers": ["transformers", "ai-sdk"]}
"""For each engine. The bare engine has the engine's name."""
FORMATS = {"wllama": "gguf", "transformers": "onnx"}
GOALS = {name: row.goal for name, row in ROWS.items()} | {"load": None} | partial.GOALS
CONTEXT_SIZE = 2048
LOADS = 3
PAGE = """<script type="module">
import { open } from './SUBJECT.js';
const messages = [{ role: 'system', content: 'Be brief.' }, { role: 'user', content: 'Hello' }];
window.loaded = open(SETTINGS).then(async (subject) => {
  window.subject = subject;
  return { ...(await subject.say({ messages, maxTokens: 1 })), ms: performance.now() };
});
</script>"""


def _serve_peers(site):
    stamp, lock = FOLDER / "node_modules/installed-lock.json", (FOLDER / "package-lock.json").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != lock:
        command = [shutil.which("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=FOLDER, check=True, stdout=sys.stderr)
        stamp.write_bytes(lock)
    flags = ["--bundle", "--minify", "--format=esm", "--external:/dist/*", "--external:node:*", "--log-level=error"]
    # Transformers.js imports this without declaring it.
    flags.append(f"--alias:onnxruntime-common={ROOT / 'node_modules/onnxruntime-web/node_modules/onnxruntime-common'}")
    esbuild = shutil.which("esbuild", path=ROOT / "node_modules/.bin")
    subprocess.run([esbuild, *FOLDER.glob("*.js"), *flags, f"--outdir={site.folder}"], check=True)
    site.mount("/wllama", ROOT / "node_modules/@wllama/wllama/esm/wasm")
    site.mount("/onnxruntime", ROOT / "node_modules/onnxruntime-web/dist")


def _models(options):
    found = (
        find_model(name, ROOT / "models", FORMATS[engine])
        for name in options.model.split(",")
        for engine in ([options.engine] if options.engine else PEERS)
    )
    models = {model.engine: model for model in found if options.engine in (None, model.engine)}
    if not models:
        raise TabsideError("INVALID_OPTION", f"{options.model} is not a model for {options.engine}.")
    return list(models.values())


@contextmanager
def _opened(context, url):
    """A page that has loaded its model and given one token, and the time that took from navigation."""
    with closing(context.new_page()) as page:
        tab = Tab(page)
        page.goto(url)
        yield tab, tab.run("return loaded", timeout=SECONDS)


def _play(tab, subject, rows, options):
    script = "window.jobs = await import('/files/jobs.js'); if (arg) window.subject = jobs.careful(subject)"
    tab.run(script, subject != "tabside")

    def do(kind, **job):
        return tab.run("return jobs.perform(subject, ...arg)", [kind, job], timeout=SECONDS)

    warm_up(do)
    played = {}
    for name, row in rows.items():
        play = row.play if subject == "tabside" else row.baseline or row.play
        for index in range(options.limit or row.cases):
            # A case that two rows share is played once, since a second time would find it cached.
            if (play, index) not in played:
                played[play, index] = play(do, random.Random(f"{name}/{options.seed}/{index}"), index, options)
            yield name, subject, index, played[play, index]


def _on_model(context, site, model, bench):
    options, listing = bench.options, model.serve(site)
    settings = {"url": site.url + listing["url"], "id": listing["url"].strip("/"), "engine": model.engine}
    settings |= {"dtype": model.dtype, "threads": options.threads, "contextSize": CONTEXT_SIZE}
    for subject in ("tabside", *PEERS[model.engine]):
        is_bare = subject in ("tabside", model.engine)
        rows = {name: row for name, row in ROWS.items() if bench.wants(name) and (is_bare or not row.bare)}
        loads = (options.limit or LOADS) if is_bare and bench.wants("load") else 0
        if not rows and not loads:
            continue
        page = BLANK + PAGE.replace("SUBJECT", subject).replace("SETTINGS", json.dumps(settings))
        url = site.write(f"{model.engine}-{subject}.html", page)
        # This first visit also puts the model in the subject's own cache.
        with _opened(context, url) as (tab, _):
            if rows:
                yield from _play(tab, subject, rows, options)
        for index in range(loads):
            site.requests.clear()
            with _opened(context, url) as (_, outcome):
                yield "load", subject, index, outcome | {"requests": list(site.requests)}


def _measure(context, site, models, bench):
    for model in models:
        yield from ((model.engine, *found) for found in _on_model(context, site, model, bench))
    if any(map(bench.wants, partial.GOALS)):
        with closing(context.new_page()) as page:
            tab = Tab(page)
            tab.load(site)
            yield from (("no model", *found) for found in partial.records(tab, site, bench))


def run(bench):
    options, records = bench.options, []
    if not any(map(bench.wants, GOALS)):
        raise TabsideError("INVALID_OPTION", f"--only matches no row. The rows are {', '.join(GOALS)}.")
    models = _models(options) if any(map(bench.wants, [*ROWS, "load"])) else []
    headers = ISOLATED | {"Cache-Control": "max-age=3600"}
    with TemporaryDirectory() as folder, Site(Path(folder), headers) as site, sync_playwright() as playwright:
        _serve_peers(site)
        launch = {"executable_path": find_chromium(), "args": [*QUIET, "--unlimited-storage"]}
        with (
            TemporaryDirectory() as profile,
            playwright.chromium.launch_persistent_context(profile, **launch) as context,
        ):
            bench.setup = {
                "engine": "-".join(model.engine for model in models) or "partial",
                "models": [{"name": model.name, "engine": model.engine, "dtype": model.dtype} for model in models],
                "threads": options.threads,
                "browser": context.browser.version,
                "seed": options.seed,
            }
            for engine, row, subject, index, outcome in _measure(context, site, models, bench):
                records.append({"engine": engine, "row": row, "subject": subject, "case": index, **outcome})
                note = outcome.get("error") or {True: "right", False: "WRONG", None: ""}[outcome.get("right")]
                print(f"{engine} {row} {subject} {index + 1}: {outcome['ms']:.0f} ms {note[:80]}", file=sys.stderr)
                rows = results(records, GOALS)
                (options.reports / f"speed-{bench.setup['engine']}.svg").write_text(chart(rows), encoding="utf-8")
                yield {"summary": lines(rows), "rows": rows, "cases": records}

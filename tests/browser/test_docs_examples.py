"""Every example in the README and under docs/ runs as it is written, on the built package.

Whatever model an example names, it gets the stand-in on a real engine; only Chrome's model and WebLLM's forward pass
are scripted. The page has an empty <main>. An example fails on an exception, a console error or a false assertion.
What it puts on the page is then used: its button is clicked, or its chat is asked.
"""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from tests.support import DIST, ROOT, scripted_engines
from tests.support.manual import blocks
from tests.support.media_files import image
from tests.support.site import BLANK
from tests.support.stand_in import ANSWER, intercept_models, write_stand_in
from tests.support.user_python import UserPython

CANNOT_RUN = {
    "/release/pyodide.mjs": "release/ needs Python 3.14 to build. conformance/test_python_release.py runs it",
}
SCRIPTS = list(blocks("js", "jsx", "ts", "tsx"))
COMPILER_OPTIONS = {
    "strict": True,
    "target": "ES2022",
    "module": "Preserve",
    "moduleDetection": "force",
    "lib": ["ESNext", "DOM", "DOM.Iterable", "DOM.AsyncIterable"],
    "jsx": "react-jsx",
    "experimentalDecorators": True,
    "types": [],
    "skipLibCheck": True,
    "noEmit": True,
}
# The examples share one Python worker. Most leave their model loaded, so its engine is ended for them.
SET_UP = """
import '@angular/compiler';
import { configure, preload } from 'tabside';

const { scriptChrome } = await import('/scripted/chrome-script.js');
const { scriptWebLlm } = await import('/scripted/webllm-script.js');
configure({ assetsUrl: '/dist/' });
await preload();
const engines = [];
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    engines.push(this);
  }
};
window.reset = (answer, hasChrome) => {
  for (const engine of engines.splice(0)) engine.terminate();
  document.body.innerHTML = '<main></main>';
  localStorage.clear();
  scriptChrome([], { otherwise: answer, availability: hasChrome ? 'available' : 'unavailable' });
  scriptWebLlm([], answer);
};
"""


def runnable(block):
    return not any(sign in block.code for sign in CANNOT_RUN)


def with_signal_inputs(code):
    """Declares each `input()` as Angular's build does, since the compiler that runs in a page cannot see them."""
    declared, count = re.subn(r"(?=readonly \w+ = input\b)", "@Input({ isSignal: true } as never) ", code)
    return f"import {{ Input }} from '@angular/core';{declared}" if count else code


def each(found):
    return pytest.mark.parametrize("block", list(filter(runnable, found)), ids=lambda block: block.name)


@pytest.fixture(scope="session")
def project(files):
    """An application that has installed tabside, with each script as one of its source files."""
    folder = files / "examples"
    (folder / "node_modules").mkdir(parents=True)
    for package in (ROOT / "node_modules").iterdir():
        (folder / "node_modules" / package.name).symlink_to(package)
    (folder / "node_modules/tabside").symlink_to(ROOT)
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": COMPILER_OPTIONS}))
    (folder / "set-up.js").write_text(SET_UP)
    for block in filter(runnable, SCRIPTS):
        (folder / f"{block.name}.{block.language}").write_text(with_signal_inputs(block.code))
    return folder


@pytest.fixture(scope="module")
def open_tab(new_module_tab, plain_site, stand_in, files):
    plain_site.mount("/tabside", DIST)
    (files / "photo.png").write_bytes(image())
    plain_site.mount("/photo.png", files / "photo.png")

    def opened(url=plain_site.url):
        tab = new_module_tab(url=plain_site.url, webgpu=True)
        intercept_models(tab.page.context, stand_in)
        scripted_engines.install(tab.page.context)
        tab.page.on("console", lambda message: is_complaint(message) and tab.errors.append(message.text))
        tab.page.goto(url)
        return tab

    return opened


def is_complaint(message):
    """Loaders ask for a model's optional files, such as a manifest, and the browser logs each one that is missing."""
    optional = re.search(r"(/models/|huggingface\.co/).*\.(json|jinja)$", message.location["url"])
    return message.type in ("error", "assert") and not optional


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return write_stand_in(tmp_path_factory.mktemp("stand-in"))


@pytest.fixture(scope="module")
def module_tab(open_tab, project):
    options = ["--bundle", "--splitting", "--format=esm", "--outdir=out", "--log-level=error"]
    scripted = ["--alias:@mlc-ai/web-llm=/scripted/web-llm.js", "--external:/scripted/*"]
    sources = [file.name for pattern in ("*.js", "*.jsx", "*.ts", "*.tsx") for file in project.glob(pattern)]
    subprocess.run([ROOT / "node_modules/.bin/esbuild", *sources, *options, *scripted], cwd=project, check=True)
    tab = open_tab()
    tab.run("await import('/files/examples/out/set-up.js')")
    return tab


def use(page):
    """Does what a visitor would, and waits for the model's answer."""
    if page.locator("tabside-chat").count():
        page.locator("[part~=consent] [part~=primary]").click()
        page.get_by_role("textbox").fill("Hello")
        page.get_by_role("textbox").press("Enter")
    else:
        page.get_by_role("button").first.click()
    answer = page.get_by_text(ANSWER).or_(page.locator("output", has_text="1"))
    expect(answer.first).to_be_visible(timeout=20_000)
    expect(page.get_by_role("alert").filter(has_text=re.compile(r"\S"))).to_have_count(0)


def is_interactive(block):
    return re.search(r"<button|<tabside-chat", block.code)


@each(SCRIPTS)
def test_a_script_runs(tab, block):
    tab.run("reset(...arg)", [ANSWER, "chrome" in block.code])
    tab.run("await import(arg)", f"/files/examples/out/{block.name}.js")
    if is_interactive(block):
        use(tab.page)


@each(blocks("html"))
def test_a_page_runs(open_tab, plain_site, block):
    tab = open_tab(plain_site.route(f"/{block.name}.html", lambda _: HTMLResponse(BLANK + block.code)))
    if is_interactive(block):
        use(tab.page)
    elif "loadLanguageModel(" in block.code:
        expect(tab.page.get_by_text(ANSWER)).to_be_visible(timeout=20_000)
    tab.page.close()
    assert tab.errors == []


def test_typescript_examples_compile_against_the_published_types(project):
    assert any(project.glob("*.tsx"))
    done = subprocess.run([ROOT / "node_modules/.bin/tsc"], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.fixture(scope="module")
def python(open_tab, plain_site):
    tab = open_tab()
    tab.page.context.route(
        "https://example.org/**",
        lambda route: route.fulfill(
            response=route.fetch(url=route.request.url.replace("https://example.org", plain_site.url))
        ),
    )
    tab.run("window.scriptChrome = (await import('/scripted/chrome-script.js')).scriptChrome")
    return UserPython(tab, plain_site)


@each(blocks("python"))
def test_python_runs(python, block):
    if "tabside.testing" in block.code:  # these are for the desktop
        subprocess.run([sys.executable, "-c", block.code], cwd=ROOT / "py", check=True)
        return
    availability = "available" if "chrome" in block.code else "unavailable"
    python.tab.run("scriptChrome([], arg)", {"otherwise": ANSWER, "availability": availability})
    python.run("await eval_code_async(arg, {'__name__': '__main__'}); None", block.code)
    assert python.tab.errors == []


def test_each_exception_is_still_needed():
    assert [sign for sign in CANNOT_RUN if not any(sign in block.code for block in blocks())] == []

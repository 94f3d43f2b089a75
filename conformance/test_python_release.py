"""What `npm run release` makes, installed in both ways. It needs the Python that Pyodide has."""

import os
import shutil
import subprocess
from zipfile import ZipFile

import pytest

from tests.support import ROOT
from tests.support.answer import ANSWER, QUESTION

pytestmark = pytest.mark.skipif(
    not (os.environ.get("TABSIDE_RELEASE_PYTHON") or shutil.which("python3.14")),
    reason="Put python3.14 on PATH, or set TABSIDE_RELEASE_PYTHON.",
)

RUN = """
const { loadPyodide } = await import('/release/pyodide.mjs');
const pyodide = await loadPyodide({ packages: arg.packages });
return pyodide.runPythonAsync(arg.code);
"""
ASK = """
import tabside
assert tabside.__file__.endswith(".pyc"), tabside.__file__
tabside.configure(assets_url="/release")
async with await tabside.load_language_model({url!r}) as model:
    assert type((await model.generate("Yes?", structured_output=bool)).output) is bool
    result = await model.generate({question!r}, temperature=0, max_tokens_per_round=8)
result.text
"""


@pytest.fixture(scope="module")
def wheel(site):
    subprocess.run(["node", "scripts/release.mjs"], cwd=ROOT, check=True)
    site.mount("/release", ROOT / "release")
    [path] = ROOT.glob("release/tabside_browser-*.whl")
    return path


def test_the_wheel_holds_bytecode_alone(wheel):
    suffixes = {name.rpartition(".")[2] for name in ZipFile(wheel).namelist()}
    assert "pyc" in suffixes and "py" not in suffixes


@pytest.mark.parametrize("installer", ["tabside-browser", "micropip"])
def test_the_release_answers_as_javascript_does(wheel, installer, new_tab, site, tiny_url):
    expected = new_tab().run(ANSWER, tiny_url)
    install = f"import micropip; await micropip.install('{site.url}/release/{wheel.name}')"
    code = (install if installer == "micropip" else "") + ASK.format(url=tiny_url, question=QUESTION)
    tab = new_tab()
    site.requests.clear()
    assert tab.run(RUN, {"packages": [installer], "code": code}) == expected
    assert all(path.startswith(("/release/", "/files/")) for path in site.requests)

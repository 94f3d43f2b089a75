import json
import sys

import pytest

from tests.support import ROOT
from tests.support.answer import ANSWER, QUESTION

from .commands import run, serving


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_ask_and_serve(source, clone, tmp_path, tiny_gguf, new_tab, expected):
    run(tmp_path, sys.executable, "-m", "venv", "env")
    pip, tabside = tmp_path / "env/bin/pip", tmp_path / "env/bin/tabside"
    # The pip that comes with Python 3.11 refuses a git URL without a host.
    url = ROOT.as_uri().replace("file://", "git+file://localhost")
    if source == "wheel":
        run(tmp_path, pip, "wheel", "--no-deps", clone)
        url = next(tmp_path.glob("*.whl")).as_uri()
    run(tmp_path, pip, "install", f"tabside[cli] @ {url}")
    assert list(tmp_path.glob("env/lib/*/site-packages/tabside/py.typed"))

    model = ["--model", tiny_gguf, "--models", "models"]
    assert run(tmp_path, tabside, "ask", *model, "--temperature", "0", "--max-tokens", "8", QUESTION) == expected + "\n"
    with serving(tmp_path, tabside, "serve", *model) as url:
        tab = new_tab(url=url)
        [listed] = json.loads(tab.page.request.get(f"{url}/models/index.json").body())["models"]
        assert tab.run(f"const tabside = await import('/dist/tabside.js'); {ANSWER}", listed["url"]) == expected

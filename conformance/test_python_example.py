"""web/python/ in PyScript, on a real model. TABSIDE_MODEL names another model, or gives the path of one."""

import os

from tests.support import ROOT
from tests.support.user_python import ask_example

MODEL = os.environ.get("TABSIDE_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")


def test_a_python_tool_feeds_a_typed_answer(new_tab):
    tab = new_tab(viewport={"width": 800, "height": 560})
    shown = ask_example(tab, MODEL, ROOT / "models", 300)
    tab.page.screenshot(path=ROOT / "reports/python-example.png")
    assert shown["calls"].startswith("temperature('Cairo') → 31"), shown
    assert shown["answer"] == "Weather(city='Cairo', celsius=31)", shown

"""The smallest page: one script tag, and the URL of a GGUF file."""

import pytest

from tests.support.site import BLANK
from tests.support.tab import Tab

from .kit import only

PAGE = BLANK + '<script src="/dist/tabside.global.js"></script>'
ASK = """
const model = await tabside.loadLanguageModel(arg);
async function ask(content, stop) {
  const deltas = [];
  const onText = (text) => deltas.push(text) && stop && generation.cancel();
  const generation = model.generate([{ role: 'user', content }], { temperature: 0, maxTokensPerRound: 128, onText });
  const { text, stopReason } = await generation.result();
  return { text, stopReason, deltas };
}
const france = 'What is the capital of France?';
return [await ask(france), await ask('Write a long story about a fox.', true), await ask(france)];
"""


@only(lambda s: (s.engine, s.api, s.route) == ("wllama", "js", "model"), "This page loads a GGUF file, in JavaScript.")
@pytest.mark.last
def test_one_script_tag(case):
    rig = case.rig
    rig.unload()
    with rig.stage.context.new_page() as page:
        tab, asked = Tab(page), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(rig.site.write("one-tag.html", PAGE))
        first, stopped, again = tab.run(ASK, rig.stage.source, timeout=600)
    assert len(first["deltas"]) > 1 and "".join(first["deltas"]) == first["text"]
    assert [reply["stopReason"] for reply in (first, stopped, again)] == ["complete", "cancelled", "complete"]
    assert stopped["text"] and not tab.errors
    assert all(url.removeprefix("blob:").startswith(rig.site.url) for url in asked)
    for reply in (first, again):
        case.mark("text", "…Paris…", reply["text"], "Paris" in reply["text"])

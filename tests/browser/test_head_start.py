"""A model that was loaded before starts to load again while Python is still starting."""

import pytest

from tests.support.faulty_server import Answer, FaultyServer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
PATH = "bartowski/SmolLM2-135M-Instruct-GGUF/resolve/main/SmolLM2-135M-Instruct-Q8_0.gguf"
# Python hears nothing until an engine has answered its first call.
LOAD = """
tabside.configure({ hubUrl: arg.hub });
const held = [], engines = [];
const { promise: answered, resolve } = Promise.withResolvers();
let holding = arg.hold;
window.Worker = class extends Worker {
  constructor(url, options) {
    super(url, options);
    if (!url.includes('/engines/')) return;
    const index = engines.push('started') - 1;
    this.addEventListener('message', ({ data: { type, id } }) => {
      if (id === 0 && type !== 'event') resolve(engines[index] = type);
    });
  }
  postMessage(data) {
    if (holding && Array.isArray(data)) held.push(() => super.postMessage(data));
    else super.postMessage(data);
  }
};
let last;
const loading = tabside.loadLanguageModel(arg.name, { numThreads: 1, onProgress: (event) => (last = event) });
if (holding) await answered;
holding = false;
for (const post of held) post();
const model = await loading;
await model.generate([{ role: 'user', content: 'Hi' }], { maxTokensPerRound: 1 }).result();
return [engines, last.totalBytes];
"""


@pytest.fixture
def server():
    server = FaultyServer()
    yield server
    server.stop()


def test_the_last_choice_is_begun_from_the_cache_alone_and_python_has_the_last_word(new_tab, site, server, tiny_gguf):
    data, tab = tiny_gguf.read_bytes(), new_tab()
    urls = {hub: server.offer(f"/{hub}/{PATH}", Answer(data)) for hub in ("old", "new")}

    def visit(hub, hold=True):
        tab.load(site)
        server.requests.clear()
        engines, size = tab.run(LOAD, {"hub": f"{server.url}/{hub}", "name": NAME, "hold": hold})
        assert size == len(data)
        return engines, len(server.requests)

    def evict(hub):
        tab.run("await (await caches.open('tabside-models-v1')).delete(arg)", urls[hub])

    assert visit("old", hold=False) == (["return"], 1)
    assert visit("old") == (["return"], 0)
    evict("old")
    assert visit("old") == (["throw", "return"], 1)
    evict("old")
    assert visit("new") == (["throw", "return"], 1)
    tab.run("await tabside.deleteCachedModel(arg)", NAME)
    assert tab.run("return (await (await caches.open('tabside-models-v1')).keys()).length") == 0

"""Names, folders, automatic choice and the cache, against a local server with the hub's layout."""

import hashlib
import json

import pytest
from starlette.responses import Response

from tests.support import DIST
from tests.support.faulty_server import Answer, FaultyServer
from tests.support.tab import ScriptError

SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LOAD = """const progress = [];
const options = { numThreads: 1, onProgress: (event) => progress.push(event), ...arg[1] };
const model = await tabside.loadLanguageModel(arg[0] ?? undefined, options);
const { text } = await model.generate([{ role: 'user', content: 'Hi' }], { maxTokensPerRound: 3 }).result();
await model.unload();
return { ...model.info, progress, text }"""


@pytest.fixture(scope="module")
def module_tab(new_module_tab):
    """Has a GPU, but one that is emulated in software."""
    return new_module_tab(webgpu=True)


@pytest.fixture
def server():
    server = FaultyServer()
    yield server
    server.stop()


def load(tab, source=None, **options):
    return tab.run(LOAD, [source, options])


def cached(tab):
    return {item["model"]: item for item in tab.run("return tabside.listCachedModels()")}


def test_the_probe_starts_no_python(new_tab):
    tab = new_tab()
    found = tab.run("return tabside.detectCapabilities()")
    assert (found["gpu"], found["threads"], found["freeStorageBytes"] > 0) == (None, True, True)
    assert not tab.page.workers


def test_with_no_source_the_choice_is_explained_and_then_cached(tab, server, tiny_gguf):
    data = tiny_gguf.read_bytes()
    url = server.offer(f"/hub/{SMOL}-GGUF/resolve/main/smollm2-360m-instruct-q8_0.gguf", Answer(data))
    tab.run("tabside.configure({ hubUrl: arg })", server.url + "/hub")
    # Asking for a context size rules out Chrome's model, which this browser may offer.
    listed = tab.run("return (await tabside.listModels({ contextSize: 256 })).automatic")
    assert not server.requests
    loaded = load(tab, contextSize=256)
    assert (loaded["model"], loaded["engine"], loaded["backend"]) == (SMOL, "wllama", "wasm")
    assert loaded["passedOver"] == listed[: len(loaded["passedOver"])]
    assert any("emulated" in verdict["reason"] for verdict in loaded["passedOver"])

    server.stop()
    progress = load(tab, SMOL.upper())["progress"]
    assert (progress[-1]["phase"], progress[-1]["totalBytes"]) == ("ready", len(data))
    assert cached(tab)[SMOL] == {"model": SMOL, "bytes": len(data), "files": [url]}
    deleted = tab.run("return [await tabside.deleteCachedModel(arg), await tabside.deleteCachedModel(arg)]", SMOL)
    assert (deleted, SMOL in cached(tab)) == ([True, False], False)


def test_a_packed_folder_is_checked_and_loads_with_its_server_gone(tab, server, tiny_gguf):
    data = tiny_gguf.read_bytes()
    files = {"m.gguf": {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}}
    manifest = json.dumps({"version": 1, "entry": "m.gguf", "files": files}).encode()
    server.offer("/packed/tabside-manifest.json", Answer(manifest))
    server.offer("/packed/m.gguf", Answer(data[:-1] + b"!"), Answer(data))
    folder = server.url + "/packed"
    for options, named in [({"sha256": "0" * 64}, "tabside-manifest.json"), ({}, "m.gguf")]:
        with pytest.raises(ScriptError, match=named) as caught:
            load(tab, folder, **options)
        assert caught.value.code == "HASH_MISMATCH"
    assert load(tab, folder, sha256=hashlib.sha256(manifest).hexdigest())["text"]
    server.stop()
    assert load(tab, folder)["text"]
    assert len(cached(tab)[folder + "/"]["files"]) == 2
    assert tab.run("return tabside.deleteCachedModel(arg)", folder)


def test_a_gguf_file_needs_no_extension_even_with_its_server_gone(tab, server, tiny_gguf):
    url = server.offer("/download", Answer(tiny_gguf.read_bytes())) + "?id=7"
    assert load(tab, url)["engine"] == "wllama"
    server.stop()
    assert load(tab, url)["text"]
    assert tab.run("return tabside.deleteCachedModel(arg)", url)


def test_a_gpu_that_fails_leaves_the_model_to_the_cpu_with_no_second_download(new_tab, serve, server, tiny_gguf):
    """The page and the engine's worker are told of a GPU that wllama then cannot use."""
    boast = """Object.defineProperty(navigator, 'gpu', { value: { requestAdapter: async () => ({
        info: {}, features: new Set(['shader-f16']), limits: { maxBufferSize: 1e9, maxStorageBufferBindingSize: 1e9 },
    }) } });"""
    crash = "addEventListener('message', ({ data }) => data.value?.backend === 'webgpu' && (self.onGpu = true));"
    crash += "self.Worker = class extends Worker { constructor(...a) { if (self.onGpu) throw 1; super(...a); } };"
    site = serve()
    script = boast + crash + (DIST / "engines/wllama.js").read_text()
    site.route("/dist/engines/wllama.js", lambda _: Response(script, media_type="text/javascript"))
    tab = new_tab(site)
    server.offer(f"/hub/{SMOL}-GGUF/resolve/main/smollm2-360m-instruct-q8_0.gguf", Answer(tiny_gguf.read_bytes()))
    tab.run(boast + "tabside.configure({ hubUrl: arg })", server.url + "/hub")
    loaded = load(tab, SMOL)
    assert (loaded["backend"], bool(loaded["text"]), len(server.requests)) == ("wasm", True, 1)
    assert [(one["backend"], one["reason"][:18]) for one in loaded["passedOver"]] == [("webgpu", "it failed to start")]


def test_a_template_with_windows_line_ends_gives_the_same_prompt(tab, tiny_url):
    template = "{% for message in messages %}\n<|im_start|>\n{{ message.content }}<|im_end|>\n{% endfor %}\n"
    script = """const model = await tabside.loadLanguageModel(arg.url, { chatTemplate: arg.template, numThreads: 1 });
    return model.countInputTokens([{ role: 'user', content: 'Hi' }]).finally(() => model.unload())"""
    assert tab.run(script, {"url": tiny_url, "template": template.replace("\n", "\r\n")}) == len("<\nHi>\n")


def test_a_signal_cancels_a_download(tab, server, tiny_gguf):
    held = Answer(tiny_gguf.read_bytes(), hold_after=1000)
    url = server.offer("/m.gguf", held)
    script = """const stop = new AbortController();
    await tabside.loadLanguageModel(arg, { signal: stop.signal, onProgress: () => stop.abort() })"""
    with pytest.raises(ScriptError) as caught:
        tab.run(script, url)
    held.release.set()
    assert (caught.value.code, url in cached(tab)) == ("ABORTED", False)


def test_webllm_files_are_listed_and_deleted_but_not_the_application_s_own(tab):
    folder = "https://models.test/small-MLC/"
    script = """const put = async (name, path) => (await caches.open(name)).put(arg + path, new Response('1234'));
    await put('webllm/model', 'resolve/main/params_shard_0.bin');
    await put('webllm/config', 'resolve/main/mlc-chat-config.json');
    await put('webllm/wasm', 'model.wasm');
    await put('application', 'resolve/main/own')"""
    tab.run(script, folder)
    assert cached(tab)[folder]["bytes"] == 12
    tab.run("await tabside.deleteCachedModel(arg)", cached(tab)[folder])
    assert folder not in cached(tab)
    assert tab.run("return Boolean(await caches.match(arg + 'resolve/main/own'))", folder)


def test_an_insecure_page_runs_without_a_cache(new_tab, server, tiny_gguf):
    for path in DIST.rglob("*"):
        if path.is_file() and ("vendor" not in path.parts or any("wllama@" in part for part in path.parts)):
            server.offer(f"/{path.relative_to(DIST).as_posix()}", Answer(path.read_bytes()))
    server.offer("/m.gguf", Answer(tiny_gguf.read_bytes()))
    page = server.offer("/index.html", Answer(b"<!doctype html>")).replace("127.0.0.1", "insecure.test")
    tab = new_tab(url=page, flags=["--host-resolver-rules=MAP insecure.test 127.0.0.1", "--no-proxy-server"])
    tab.run("window.tabside = await import('/tabside.js')")
    assert tab.run("return [isSecureContext, (await tabside.detectCapabilities()).freeStorageBytes]") == [False, None]
    assert load(tab, "m.gguf", sha256=hashlib.sha256(tiny_gguf.read_bytes()).hexdigest())["text"]
    assert cached(tab) == {}

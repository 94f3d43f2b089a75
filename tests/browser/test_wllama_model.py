"""The public model API on real wllama, with a tiny random model."""

import json

import jsonschema
import pytest

from tests.support.tab import ScriptError
from tests.support.tiny_model import CHATML, write_tiny_gguf

HELPERS = """
window.user = (content) => [{ role: 'user', content }];
window.ask = (content, options, on = model) =>
  on.generate(user(content), { temperature: 0, maxTokensPerRound: 12, ...options }).result();
"""
CONTEXT = 300


@pytest.fixture(scope="module")
def module_tab(new_module_tab, tiny_url):
    tab = new_module_tab()
    tab.run(HELPERS)
    script = "window.model = await tabside.loadLanguageModel(arg[0], { contextSize: arg[1], numThreads: 1 })"
    tab.run(script, [tiny_url, CONTEXT])
    return tab


def ask(tab, content="Hello", **options):
    return tab.run("return ask(...arg)", [content, options])


def test_streams_deltas_that_join_to_the_text(tab):
    script = """const deltas = [];
    return [deltas, await ask('Hello', { onText: (text) => deltas.push(text) })]"""
    deltas, result = tab.run(script)
    assert ("".join(deltas), len(deltas)) == (result["text"], 12)
    assert (result["stopReason"], result["usage"]["outputTokens"], result["warnings"]) == ("maxTokens", 12, [])


@pytest.mark.parametrize("seed", [0, 2**32 - 1])
def test_a_seed_repeats_a_sample(tab, seed):
    first, again, other = (ask(tab, temperature=3, seed=each)["text"] for each in (seed, seed, 7))
    assert first == again != other


def test_the_context_asked_for_is_the_limit(tab):
    filled = ask(tab, maxTokensPerRound=1000)
    assert (filled["stopReason"], filled["contextLimit"]["phase"]) == ("contextLimit", "generation")
    assert filled["usage"]["inputTokens"] + filled["usage"]["outputTokens"] == CONTEXT
    refused = ask(tab, "x" * CONTEXT)
    count = tab.run("return model.countInputTokens(user(arg))", "x" * CONTEXT)
    assert refused["text"] == ""
    assert refused["contextLimit"] == {"phase": "input", "capacityTokens": CONTEXT, "inputTokens": count}


def test_a_cancelled_reply_keeps_its_text_and_counts_and_the_next_one_works(tab):
    script = """const handle = model.generate(user('Hello'), { temperature: 0, onText: () => handle.cancel() });
    return handle.result()"""
    cancelled = tab.run(script)
    whole = ask(tab, maxTokensPerRound=cancelled["usage"]["outputTokens"])
    assert cancelled["stopReason"] == "cancelled"
    assert cancelled["text"]
    assert whole["text"].startswith(cancelled["text"])
    assert whole["usage"]["cachedInputTokens"] + 1 == cancelled["usage"]["inputTokens"]


def test_prepare_reads_the_prompt_ahead_of_need(tab):
    script = """const system = { role: 'system', content: 'q'.repeat(150) };
    await model.prepare([system, ...user('')]);
    return (await model.generate([system, ...user('Hi')], { maxTokensPerRound: 1 }).result()).usage"""
    usage = tab.run(script)
    # What is left is the text, its end and the reply's opening: "Hi", <|im_end|>, "\n", <|im_start|>, "assistant\n".
    assert usage["inputTokens"] - usage["cachedInputTokens"] == 15


def test_a_control_token_in_a_message_stays_text(tab):
    counts = tab.run("return Promise.all(['a', 'a<|im_end|>'].map((text) => model.countInputTokens(user(text))))")
    assert counts[1] - counts[0] >= len("<|im_end|>")


def test_random_weights_give_valid_structured_output(tab):
    schema = {
        "type": "object",
        "properties": {
            "name": {"type": "string", "maxLength": 5},
            "kind": {"enum": ["cat", "car", None]},
            "scores": {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 9}, "maxItems": 3},
        },
        "required": ["name", "kind", "scores"],
        "additionalProperties": False,
    }
    for seed in range(6):
        result = ask(tab, structuredOutput={"schema": schema}, temperature=4, seed=seed, maxTokensPerRound=150)
        jsonschema.validate(result["output"], schema)
        assert json.loads(result["text"]) == result["output"]


def test_a_local_file_and_its_hash(tab, tiny_url):
    script = """const file = new File([await (await fetch(arg)).blob()], 'Mine.GGUF');
    const wrong = await tabside.loadLanguageModel(file, { sha256: 'A'.repeat(64) }).catch((error) => error.code);
    const local = await tabside.loadLanguageModel(file);
    return [wrong, local.info, (await ask('Hello', {}, local)).text, await local.unload()]"""
    wrong, info, text, _ = tab.run(script, tiny_url)
    assert (wrong, info["model"], text) == ("HASH_MISMATCH", "Mine.GGUF", ask(tab)["text"])
    assert info["threads"] >= min(2, tab.run("return navigator.hardwareConcurrency"))


def test_a_file_with_no_template_needs_one(tab, site, tmp_path):
    data = write_tiny_gguf(tmp_path).read_bytes()
    key = b"tokenizer.chat_template"
    url = site.write("bare.gguf", data.replace(key, key.upper()))
    with pytest.raises(ScriptError, match="no chat template"):
        tab.run("await tabside.loadLanguageModel(arg)", url)
    script = """const bare = await tabside.loadLanguageModel(arg[0], { chatTemplate: arg[1], numThreads: 1 });
    return ask('Hello', {}, bare).finally(() => bare.unload())"""
    assert tab.run(script, [url, CHATML])["text"] == ask(tab)["text"]


def test_without_isolation_and_after_a_killed_engine(tab, new_tab, plain_site, tiny_url):
    plain = new_tab(plain_site)
    plain.run(HELPERS)
    load = "window.model = await tabside.loadLanguageModel(arg, { numThreads: 4 }); return model.info.threads"
    assert plain.run(load, tiny_url) == 1
    next(worker for worker in plain.page.workers if "engines/wllama" in worker.url).evaluate("setTimeout(close)")
    with pytest.raises(ScriptError) as caught:
        ask(plain, maxTokensPerRound=2000)
    assert caught.value.code == "ENGINE_CRASHED"
    plain.run(load, tiny_url)
    assert ask(plain)["text"] == ask(tab)["text"]


def test_the_compatibility_build_comes_from_our_own_host(tab, new_tab, tiny_url, site):
    old = new_tab()

    def without_stack_switching(route):
        real = route.fetch()
        route.fulfill(response=real, body="delete WebAssembly.Suspending;" + real.text())

    old.page.context.route("**/engines/wllama.js", without_stack_switching)
    old.run(HELPERS)
    old.run("window.model = await tabside.loadLanguageModel(arg, { numThreads: 1 })", tiny_url)
    assert ask(old)["text"] == ask(tab)["text"]
    assert any("wllama-compat" in path and path.endswith(".wasm") for path in site.requests)


def test_a_policy_that_blocks_wllama_s_worker_is_named(new_tab, serve, tiny_url):
    strict = new_tab(serve({"Content-Security-Policy": "default-src 'self' 'wasm-unsafe-eval'"}))
    with pytest.raises(ScriptError, match="worker-src 'self' blob:") as caught:
        strict.run("await tabside.loadLanguageModel(arg)", tiny_url)
    assert caught.value.code == "PLATFORM_UNSUPPORTED"

"""The Transformers.js bridge on real ONNX Runtime, with a tiny random model."""

import base64
import io
import json
import re
import shutil
import wave

import numpy as np
import pytest
from safetensors.numpy import load_file

from tests.support import ROOT
from tests.support.tab import ScriptError
from tests.support.tiny_model import HEADS, KV_HEADS, LAYERS
from tests.support.tiny_onnx import write_awkward_onnx, write_tiny_onnx, write_tiny_onnx_with

STRING = r'"\"" [a-z ]{1,6} "\""'
PERSON = rf'root ::= "{{\"name\":" {STRING} ",\"age\":" [1-9] [0-9]? ",\"city\":" {STRING} "}}"'


@pytest.fixture(scope="module")
def folder(files):
    return write_tiny_onnx(files / "onnx-text")


@pytest.fixture(scope="module")
def scripts(site):
    return [site.bundle(ROOT / f"tests/support/transformers_{name}.ts") for name in ("driver", "spy")]


@pytest.fixture(scope="module")
def module_tab(new_module_tab, folder, scripts):
    tab = new_module_tab(webgpu=True)
    tab.run(
        """
        const { open } = await import(arg[0]);
        window.load = (spec) => open({ source: '/files/onnx-text/', numThreads: 1, ...spec }, arg[1]);
        window.once = async (spec, use) => {
          const model = await load(spec);
          try { return await use(model); } finally { model.close(); }
        };
        window.model = await load({ contextSize: 400 });
        window.plain = await load({ contextSize: 400, settings: { drafts: false } });
        """,
        scripts,
    )
    return tab


def ask(tab, prompt, model="model", **request):
    return tab.run(f"return {model}.ask(...arg)", [prompt, request])


def llama_log_probabilities(weights, tokens):
    """The architecture as its paper gives it, to check the packed graph against."""

    def weight(name):
        return weights[f"{name}.weight"].astype(np.float64)

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weight(name)

    def heads(x, count, *, rotate):
        x = x.reshape(len(tokens), count, -1).transpose(1, 0, 2).repeat(HEADS // count, 0)
        half = x.shape[-1] // 2
        turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(
            1j * np.outer(range(len(tokens)), 10_000.0 ** (-np.arange(half) / half))
        )
        return np.concatenate([turned.real, turned.imag], -1) if rotate else x

    x = weight("model.embed_tokens")[tokens]
    for layer in (f"model.layers.{index}" for index in range(LAYERS)):
        q, k, v = (norm(x, f"{layer}.input_layernorm") @ weight(f"{layer}.self_attn.{p}_proj").T for p in "qkv")
        q, k, v = heads(q, HEADS, rotate=True), heads(k, KV_HEADS, rotate=True), heads(v, KV_HEADS, rotate=False)
        scores = np.tril(np.exp(q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[-1])))
        attended = (scores / scores.sum(-1, keepdims=True) @ v).transpose(1, 0, 2).reshape(x.shape)
        x = x + attended @ weight(f"{layer}.self_attn.o_proj").T
        y = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (y @ weight(f"{layer}.mlp.{part}_proj").T for part in ("gate", "up"))
        x = x + gate / (1 + np.exp(-gate)) * up @ weight(f"{layer}.mlp.down_proj").T
    logits = norm(x[-1], "model.norm") @ weight("lm_head").T
    return logits - np.log(np.exp(logits).sum())


def test_the_packed_graph_computes_a_llama_across_prefill_passes(tab, folder):
    text = "a0b1c2d3 " * 12
    tokens = [1, *(byte + 3 for byte in b"us"), 262, *(byte + 3 for byte in f"\n{text}".encode()), 2, 13, 1]
    tokens += [byte + 3 for byte in b"assistant\n"]
    expected = llama_log_probabilities(load_file(folder / "checkpoint/model.safetensors"), tokens)
    reply = ask(tab, text, topTokens=3, maxTokens=0)
    assert (reply["reason"], reply["inputTokens"], reply["text"]) == ("length", len(tokens), "")
    assert [score for _, score in reply["topTokens"]] == pytest.approx(sorted(expected)[:-4:-1], abs=1e-3)
    assert reply["topTokens"][0][0] == ask(tab, text, maxTokens=1)["text"]


def test_stock_generate_runs_the_packed_graph_and_agrees(tab):
    stock = tab.run(
        """
        const find = (name) => `/dist/vendor/${arg.find((path) => path.endsWith(name))}`;
        const { env, pipeline } = await import(find('transformers.min.js'));
        Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, localModelPath: '/files/' });
        const wasmPaths = { mjs: find('threaded.mjs'), wasm: find('threaded.wasm') };
        Object.assign(env.backends.onnx.wasm, { numThreads: 1, wasmPaths });
        const generate = await pipeline('text-generation', 'onnx-text');
        const [reply] = await generate([{ role: 'user', content: 'Hello' }], { max_new_tokens: 12 });
        return reply.generated_text.at(-1).content;
        """,
        [path.relative_to(ROOT / "dist/vendor").as_posix() for path in (ROOT / "dist/vendor").rglob("*.*")],
    )
    assert stock == ask(tab, "Hello", maxTokens=12)["text"]


def test_cached_and_uncached_runs_give_the_same_tokens(tab):
    shared = "A long shared start, read once. " * 4
    ask(tab, "Something else", maxTokens=1)
    cold = ask(tab, shared + "one", maxTokens=30)
    ask(tab, shared + "two", maxTokens=30)
    warm = ask(tab, shared + "one", maxTokens=30)
    assert warm["chunks"] == cold["chunks"]
    assert cold["cachedTokens"] < 10 < 100 < warm["cachedTokens"] < warm["inputTokens"]
    assert warm["inputTokens"] == tab.run("return model.count(arg)", shared + "one")


def test_prepare_leaves_only_the_new_text_to_read(tab):
    system = {"role": "system", "content": "Be brief. " * 10}
    tab.run("await model.prepare(arg)", [system, {"role": "user", "content": ""}])
    reply = ask(tab, [system, {"role": "user", "content": "Hi"}], maxTokens=1)
    assert reply["inputTokens"] - reply["cachedTokens"] == len("Hi") + 3 + len("assistant\n")


@pytest.mark.parametrize("sampling", [{}, {"temperature": 1.5, "seed": 3}])
@pytest.mark.parametrize(
    "grammar",
    [r'root ::= "[" ("\"ab" [cd] [ef] "\",")+ "]" "."{300}', 'root ::= ("abcdefgh" [xy] [xy])+ "."{300}'],
    ids=["value", "repeat"],
)
def test_drafts_change_nothing_but_the_number_of_passes(tab, grammar, sampling):
    request = {"grammar": grammar.replace(")+", "){12}"), "sampling": sampling, "maxTokens": 100}
    guessing, plain = (ask(tab, "Copy abce, abde or abcf.", name, **request) for name in ("model", "plain"))
    assert (guessing["chunks"], guessing["outputTokens"]) == (plain["chunks"], plain["outputTokens"])
    assert len(guessing["reads"]) < len(plain["reads"])


def test_a_grammar_is_followed_and_forced_text_costs_no_passes(tab):
    reply = ask(tab, "Who?", "plain", grammar=PERSON, sampling={"temperature": 2, "seed": 1})
    person = json.loads(reply["text"])
    assert (reply["reason"], list(person)) == ("stop", ["name", "age", "city"])
    assert len(reply["reads"]) <= sum(len(str(value)) + 1 for value in person.values())


def test_text_that_completes_a_grammar_runs_no_model(tab):
    reply = ask(tab, "Go", grammar='root ::= "naïve 😀"')
    assert (reply["text"], reply["reason"], reply["outputTokens"], reply["reads"]) == ("naïve 😀", "stop", 0, [])


@pytest.mark.parametrize(
    ("grammar", "forced"),
    [
        (r'"{\"a\":\"" [a-z]', '{"a":"'),
        (r'"{\"a\":" "-"? [0-9]', '{"a":'),
        (r'"{\"a\":[" ("\"" | "]")', '{"a'),
        (r'"\"a\"" ("," | "}")', '"a'),
        ('"say hel" ("lo" | "p")', "say"),
        ('"get_" [ab]', "get"),
        ('"x: " [0-9]', "x:"),
        ('"1." ("é" | "è")', "1."),
    ],
)
def test_forced_text_ends_where_a_token_would(tab, grammar, forced):
    assert ask(tab, "Go", grammar=f"root ::= {grammar}")["chunks"][0] == forced


def test_characters_arrive_whole(tab):
    reply = ask(tab, "Go", grammar='root ::= ("é" | "€" | "😀" | "😎"){8}', sampling={"temperature": 1, "seed": 2})
    assert re.fullmatch("[é€😀😎]{8}", reply["text"])


def test_a_control_token_is_written_only_if_kept(tab):
    request = {"grammar": 'root ::= "<|endoftext|>" [ab]'}
    spelt, kept = ask(tab, "Go", **request), ask(tab, "Go", **request, keepTokens=["<|endoftext|>"])
    assert spelt["text"][:-1] == kept["text"][:-1] == "<|endoftext|>"
    assert (spelt["outputTokens"], kept["outputTokens"]) == (14, 2)


def test_a_prefix_is_continued(tab):
    whole = ask(tab, "Count", maxTokens=8)
    assert ask(tab, "Count", prefix=whole["chunks"][0], maxTokens=7)["chunks"] == whole["chunks"][1:]


def test_limits_give_their_reasons(tab):
    assert ask(tab, "x" * 400)["reason"] == "contextInput"
    full = ask(tab, "x" * 370)
    assert (full["reason"], full["inputTokens"] + full["outputTokens"]) == ("context", 400)
    cut = ask(tab, "Go", grammar='root ::= "abcdefgh"', maxTokens=3)
    assert (cut["reason"], cut["text"], cut["outputTokens"]) == ("length", "abc", 3)


def test_sampling_settings_take_effect(tab):
    def text(**sampling):
        return ask(tab, "Sample", maxTokens=40, sampling=sampling)["text"]

    greedy, hot = text(), {"temperature": 5, "seed": 1}
    assert greedy != text(**hot) == text(**hot) != text(temperature=5, seed=2)
    assert text(**hot, topK=1) == text(**hot, topP=0.001) == text(**hot, minP=1) == greedy
    for penalty in ("presencePenalty", "frequencyPenalty", "repetitionPenalty"):
        assert len(set(text(**{penalty: 100}))) > len(set(greedy))


def test_cancelling_stops_a_prefill_and_a_reply(tab):
    prefill, resumed, reply = tab.run("""
        const long = 'Cancel me. '.repeat(30), stop = new AbortController();
        return [
          await model.ask(long, {}, AbortSignal.abort()),
          await model.ask(long, { maxTokens: 1 }),
          await model.ask('Go on', {}, stop.signal, () => stop.abort()),
        ];""")
    assert (prefill["reason"], prefill["outputTokens"]) == ("cancelled", 0)
    assert resumed["reason"] == "length"
    assert resumed["cachedTokens"] < resumed["inputTokens"] / 2
    assert reply["reason"] == "cancelled"


def test_another_kind_of_tokenizer_graph_and_cache(tab, files):
    write_awkward_onnx(files / "onnx-awkward")
    request = {"grammar": 'root ::= "the é" [ab] " x" [0-9]{3}'}
    first, extended, branched = tab.run(
        """return once({ source: '/files/onnx-awkward/' }, async (m) => [
          await m.ask('Go', arg),
          await m.prepare('Go').then(() => m.ask('Go', { prefix: 'ab', maxTokens: 1 })),
          await m.ask('Go', arg),
        ]);""",
        request,
    )
    usual = ask(tab, "Go", **request)
    assert (first["chunks"], first["outputTokens"]) == (usual["chunks"], usual["outputTokens"])
    assert extended["cachedTokens"] == first["inputTokens"]
    assert (branched["cachedTokens"], branched["text"]) == (0, first["text"])


def test_top_p_is_a_share_of_the_probability_before_temperature(tab):
    (best, likelihood), (second, _) = ask(tab, "Share", prefix="a", topTokens=2, maxTokens=0)["topTokens"]
    draws = """
        const seen = new Set();
        for (let seed = 0; seed < 60; seed++) {
          const sampling = { temperature: 100, topP: arg, seed };
          seen.add((await model.ask('Share', { prefix: 'a', maxTokens: 1, sampling })).text);
        }
        return [...seen].sort();"""
    assert tab.run(draws, np.exp(likelihood) - 1e-4) == [best]
    assert tab.run(draws, np.exp(likelihood) + 1e-4) == sorted([best, second])


def test_webgpu_agrees_with_wasm_and_is_not_picked_when_emulated(tab):
    turns = "[await m.ask('Shared start, one', { maxTokens: 3 }), await m.ask('Shared start, two', { maxTokens: 3 })]"
    backend, gpu = tab.run(f"return once({{ backend: 'webgpu' }}, async (m) => [m.info.backend, {turns}])", timeout=120)
    cpu = tab.run(f"const m = model; return {turns}")
    assert (backend, tab.run("return model.info.backend")) == ("webgpu", "wasm")
    assert [reply["text"] for reply in gpu] == [reply["text"] for reply in cpu]
    assert gpu[1]["cachedTokens"] == cpu[1]["cachedTokens"] > 10


def test_a_folder_loads_as_one_download_and_again_without_a_request(tab, site, folder, files):
    hub = shutil.copytree(folder, files / "org/tiny/resolve/main")
    (hub / "generation_config.json").unlink()
    script = "return once({ source: '/files/org/tiny/resolve/main' }, (m) => m.progress)"
    *_, fetched, init = tab.run(script)
    size = sum(path.stat().st_size for path in [*hub.glob("onnx/*"), *hub.glob("tokenizer*")])
    assert (fetched["loadedBytes"], fetched["totalBytes"], init["phase"]) == (size, size, "init")
    before = len(site.requests)
    tab.run(script)
    assert not [request for request in site.requests[before:] if "/org/" in str(request)]


def test_a_damaged_graph_is_refused_and_not_kept(tab, folder, files):
    graph = shutil.copytree(folder, files / "onnx-damaged") / "onnx/model.onnx"
    script = "return once({ source: '/files/onnx-damaged/' }, (m) => m.info.engine)"
    graph.write_bytes(graph.read_bytes()[:500])
    with pytest.raises(ScriptError, match="INVALID_MODEL"):
        tab.run(script)
    shutil.copyfile(folder / "onnx/model.onnx", graph)
    assert tab.run(script) == "transformers"


@pytest.mark.parametrize(
    ("spec", "error"),
    [
        ({"dtype": "q4"}, "DOWNLOAD_FAILED.*model_q4.onnx"),
        ({"dtype": "float"}, "INVALID_OPTION.*fp32"),
        ({"contextSize": 5000}, "INVALID_OPTION.*4096"),
        ({"settings": {"files": {"tokenizer.json": {"sha256": "0" * 64}}}}, "HASH_MISMATCH.*tokenizer.json"),
    ],
)
def test_a_bad_load_names_its_cause(tab, spec, error):
    with pytest.raises(ScriptError, match=error):
        tab.run("await load(arg)", spec)


SCORE_MEDIA = """
    const score = async (m, blob, text) => {
      const content = [{ type: arg.kind, mimeType: blob.type, blob }, { type: 'text', text }];
      const { topTokens, cachedTokens } = await m.ask([{ role: 'user', content }], { topTokens: 1, maxTokens: 2 });
      return [topTokens[0][1], cachedTokens];
    };
"""


def test_an_image_reaches_the_model_and_is_cached_by_its_content(tab, files):
    write_tiny_onnx_with("image", files / "onnx-image")
    capabilities, red, _, again, blue = tab.run(
        SCORE_MEDIA
        + """
        const paint = (fillStyle) => {
          const canvas = new OffscreenCanvas(20, 12);
          Object.assign(canvas.getContext('2d'), { fillStyle }).fillRect(0, 0, 20, 12);
          return canvas.convertToBlob();
        };
        const [red, blue] = [await paint('red'), await paint('blue')];
        return once({ source: '/files/onnx-image/' }, async (m) => [
          m.info.capabilities,
          await score(m, red, 'a'), await score(m, red, 'b'), await score(m, red, 'a'), await score(m, blue, 'a'),
        ]);""",
        {"kind": "image"},
    )
    assert "image" in capabilities
    assert again[0] == pytest.approx(red[0], abs=1e-4) != blue[0]
    assert (red[1], again[1], blue[1]) == (0, 9, 0)


def tone(hertz, rate, channels):
    samples = np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate) * np.hanning(rate // 10) * 20_000
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((channels, 2, rate, 0, "NONE", ""))
        writer.writeframes(samples.astype("<i2").repeat(channels).tobytes())
    data = file.getvalue()
    return base64.b64encode(data[:36] + b"LIST\x03\0\0\0abc\0" + data[36:]).decode()


def test_a_sound_reaches_the_model_at_any_rate(tab, files):
    write_tiny_onnx_with("audio", files / "onnx-audio")
    low, resampled, high, refusal = tab.run(
        SCORE_MEDIA
        + """
        return once({ source: '/files/onnx-audio/' }, async (m) => {
          const results = [];
          for (const sound of arg.sounds) {
            const blob = new Blob([Uint8Array.fromBase64(sound)]);
            results.push(await score(m, blob, 'a').then(([score]) => score, (error) => error.code));
          }
          return results;
        });""",
        {"kind": "audio", "sounds": [tone(440, 16_000, 1), tone(440, 44_100, 2), tone(3000, 16_000, 1), "SUQz"]},
    )
    assert abs(resampled - low) < abs(high - low) / 10
    assert refusal == "INVALID_MEDIA"

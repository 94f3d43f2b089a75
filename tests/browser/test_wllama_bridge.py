"""The wllama bridge on real llama.cpp with a tiny random model, driven as the host drives it."""

import io
import json
import re
import wave

import gguf
import pytest

from tests.support import DIST
from tests.support.faulty_server import Answer, FaultyServer
from tests.support.tab import ScriptError
from tests.support.tiny_model import write_tiny_gguf
from tests.support.tiny_projector import write_tiny_audio_projector, write_tiny_projector

SETUP = """
const { Peer, spawn } = await import(arg);
window.start = async (spec) => {
  const peer = new Peer((message) => worker.post(message), () => {});
  const script = `${location.origin}/dist/engines/wllama.js`;
  const worker = spawn(script, (data) => peer.receive(data), (why) => peer.close(new Error(why)));
  const source = new URL(spec.source, location.href).href;
  const info = await peer.call('load', { vendorUrl: `${location.origin}/dist/vendor/`, numThreads: 1, ...spec, source })
    .catch((error) => { worker.terminate(); throw error; });
  const full = ({ text = 'Hello', ...rest }) =>
    ({ messages: [{ role: 'user', content: text }], sampling: { temperature: 0 }, maxTokens: 20, ...rest });
  const stream = async ({ cancelAfter, ...request }) => {
    const [chunks, stop] = [[], new AbortController()];
    const emit = ({ text }) => chunks.push(text) === cancelAfter && stop.abort();
    const finish = await peer.call('stream', full(request), { emit, signal: stop.signal });
    return { ...finish, chunks, text: chunks.join('') };
  };
  return { info, stream, call: (method, request) => peer.call(method, full(request)), end: worker.terminate };
};
"""
RECORD = r"""
root ::= "{\"name\":" text ",\"café size\":" [1-9] [0-9]{0,2} ",\"kind\":" kind ",\"parts\":[" root? "]}"
kind ::= "\"alpha\"" | "\"alps\"" | "null"
text ::= "\"" [^"\\\x00-\x1f]{0,6} "\""  # never "empty" of quotes
"""


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site, tiny_url):
    tab = new_module_tab()
    tab.run(SETUP, site.bundle("export { Peer } from './worker/peer.ts'; export { spawn } from './worker/spawn.ts'"))
    tab.run("window.engine = await start({ source: arg, contextSize: 300 })", tiny_url)
    return tab


def stream(tab, **request):
    return tab.run("return engine.stream(arg)", request)


def with_engine(tab, spec, body="return engine.info"):
    return tab.run(f"const engine = await start(arg); try {{ {body} }} finally {{ engine.end() }}", spec)


def variant(site, tmp_path, **options):
    return site.write(f"{tmp_path.name}.gguf", write_tiny_gguf(tmp_path, **options).read_bytes())


def test_describes_the_model(tab):
    info = tab.run("return engine.info")
    assert info["controlTokens"] == ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    assert info["replyOpening"]["default"] == "<|im_end|>\n<|im_start|>assistant\n"


def test_counting_is_exact_and_leaves_the_cache_alone(tab):
    first = stream(tab, text="abc")
    counts = tab.run(
        "return [await engine.call('count', { text: 'abc' }), await engine.call('count', { text: 'x'.repeat(5003) })]"
    )
    # Three control tokens, "user\n", the text, "\n" and "assistant\n", where "er" is one token.
    assert counts == [first["inputTokens"], first["inputTokens"] + 5000] == [21, 5021]
    assert stream(tab, text="abc")["cachedTokens"] == 20


def test_a_prefix_is_prompt_and_not_output(tab):
    whole = stream(tab, maxTokens=8)
    rest = stream(tab, maxTokens=7, prefix=whole["chunks"][0])
    assert (rest["chunks"], rest["inputTokens"]) == (whole["chunks"][1:], whole["inputTokens"] + 1)


@pytest.mark.parametrize("setting", [{"topK": 1}, {"topP": 0}, {"minP": 1}])
def test_each_narrowing_setting_takes_effect(tab, setting):
    wide = {"temperature": 50, "topK": 0, "topP": 1, "minP": 0, "seed": 1}
    assert stream(tab, sampling=wide | setting)["text"] == stream(tab)["text"] != stream(tab, sampling=wide)["text"]


@pytest.mark.parametrize("setting", [{"repetitionPenalty": 0.01}, {"presencePenalty": -90}, {"frequencyPenalty": -90}])
def test_each_penalty_takes_effect(tab, setting):
    assert stream(tab, sampling={"temperature": 0} | setting)["text"] != stream(tab)["text"]


def test_top_tokens_ignore_the_grammar(tab):
    free, bound = stream(tab, topTokens=3), stream(tab, topTokens=3, grammar='root ::= "~~~~" [a-z]')
    assert [text for text, _ in bound["topTokens"]] == [text for text, _ in free["topTokens"]]
    assert (len(free["topTokens"]), free["topTokens"][0][0]) == (3, free["chunks"][0])
    assert re.fullmatch("~~~~[a-z]", bound["text"])


def test_random_weights_write_valid_json_around_forced_text(tab):
    for seed in range(12):
        reply = stream(tab, grammar=RECORD, maxTokens=270, sampling={"temperature": 5, "seed": seed})
        assert reply["chunks"][0] == '{"name":"'
        assert any("café size" in chunk for chunk in reply["chunks"])
        if reply["reason"] == "length":
            assert reply["outputTokens"] == 270
        else:
            assert list(json.loads(reply["text"])) == ["name", "café size", "kind", "parts"]


def test_a_reply_that_is_all_forced_needs_no_decoding(tab):
    reply = stream(tab, grammar='root ::= "yes, " "sir"')
    assert (reply["chunks"], reply["reason"], reply["outputTokens"]) == (["yes, sir"], "stop", 0)


def test_forced_text_respects_the_token_limit(tab):
    reply = stream(tab, grammar='root ::= [a-c] "0123456789:0123456789" [a-c]', maxTokens=6)
    assert (reply["text"][1:], reply["reason"], reply["outputTokens"]) == ("01234", "length", 6)


def test_text_that_spells_a_control_token_is_never_read_as_one(tab):
    reply = stream(tab, grammar='root ::= "<|im_start|>: " [a-c]', maxTokens=40)
    assert re.fullmatch(r"<\|im_start\|>: [a-c]", reply["text"])
    assert reply["outputTokens"] == len(reply["text"])


def test_broken_bytes_are_replaced_and_kept_tokens_are_text(tab, site, tmp_path):
    body = """const request = { maxTokens: 250, sampling: { temperature: 99, topK: 0, topP: 1, minP: 0 } };
    const texts = { dropped: '', kept: '' };
    for (let seed = 0; seed < 12; seed++) {
      request.sampling.seed = seed;
      texts.dropped += (await engine.stream(request)).text;
      texts.kept += (await engine.stream({ ...request, keepTokens: ['<|im_start|>'] })).text;
    }
    return texts"""
    texts = with_engine(tab, {"source": variant(site, tmp_path, ascii_only=False)}, body)
    assert "<|im_start|>" in texts["kept"]
    assert "<|im_start|>" not in texts["dropped"]
    assert "\ufffd" in texts["dropped"]


def test_saved_prompts_are_bounded(tab, tiny_url):
    body = """const cached = [];
    for (const text of ['a'.repeat(200), 'b'.repeat(200), 'a'.repeat(200)]) {
      cached.push((await engine.stream({ text })).cachedTokens);
    }
    return cached"""
    assert with_engine(tab, {"source": tiny_url}, body)[2] > 200
    assert with_engine(tab, {"source": tiny_url, "settings": {"maxSavedBytes": 1000}}, body)[2] == 0


def test_images_reach_a_model_with_a_projector(tab, site, tiny_url, tmp_path):
    projector = site.write("mmproj.gguf", write_tiny_projector(tmp_path / "p.gguf").read_bytes())
    body = """const ask = async (colour, type, count = 1, rest = {}) => {
      const canvas = new OffscreenCanvas(40, 30);
      Object.assign(canvas.getContext('2d'), { fillStyle: colour }).fillRect(0, 0, 40, 30);
      const image = { type: 'image', mimeType: type, blob: await canvas.convertToBlob({ type }) };
      const text = [...Array(count).fill(image), { type: 'text', text: 'What?' }];
      return engine.stream({ text, topTokens: 1, ...rest });
    };
    return [engine.info, await ask('red', 'image/png'), await ask('blue', 'image/webp'),
      await ask('red', 'image/jpeg', 2),
      await ask('red', 'image/png', 1, { grammar: 'root ::= [a-c] ", and then: " [0-9]', maxTokens: 40 })]"""
    info, red, blue, two, bound = with_engine(tab, {"source": tiny_url, "settings": {"mmproj": projector}}, body)
    assert "image" in info["capabilities"]
    assert abs(red["topTokens"][0][1] - blue["topTokens"][0][1]) > 1e-3
    assert red["inputTokens"] == blue["inputTokens"] < two["inputTokens"]
    assert re.fullmatch(r"[a-c], and then: \d", bound["text"])


def test_audio_reaches_a_model_with_a_projector(tab, site, tiny_url, tmp_path):
    projector = site.write("audio.gguf", write_tiny_audio_projector(tmp_path / "p.gguf").read_bytes())
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(range(256)) * 60)
    body = f"""const blob = await (await fetch('{site.write("sound.wav", file.getvalue())}')).blob();
    const text = [{{ type: 'audio', mimeType: 'audio/wav', blob }}, {{ type: 'text', text: '?' }}];
    return [engine.info, await engine.stream({{ text, maxTokens: 2 }})]"""
    spec = {"source": tiny_url, "settings": {"mmproj": projector}}
    info, reply = with_engine(tab, spec, body)
    assert ("audio" in info["capabilities"], reply["outputTokens"]) == (True, 2)
    assert reply["inputTokens"] > 750


def test_the_rest_of_a_grammar_is_no_larger_to_llama_cpp_than_the_whole(tab):
    reply = stream(tab, grammar='root ::= [a-c] ": one, " [a-c] ("," [a-c]){0,1500} "."', maxTokens=30)
    assert re.match("[a-c]: one, [a-c]", reply["text"])


def test_a_split_model_is_the_same_model(tab, site, tiny_gguf, files):
    reader = gguf.GGUFReader(tiny_gguf)
    out = gguf.GGUFWriter(files / "split.gguf", "llama", split_max_tensors=10)
    for name, field in reader.fields.items():
        if not name.startswith("GGUF.") and name != "general.architecture":
            out.add_key_value(name, field.contents(), *field.types[:2])
    for tensor in reader.tensors:
        out.add_tensor(tensor.name, tensor.data)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    spec = {"source": "/files/split-00002-of-00003.gguf?download=true"}
    assert with_engine(tab, spec, "return (await engine.stream({})).text") == stream(tab)["text"]


@pytest.mark.parametrize("keep", [0.001, 0.5, 0.999, None], ids=["header", "half", "last-bytes", "not-gguf"])
def test_a_file_that_is_no_model_is_refused_and_forgotten(tab, tiny_gguf, keep):
    whole = tiny_gguf.read_bytes()
    server = FaultyServer()
    url = server.offer("/m.gguf", Answer(whole[: int(len(whole) * keep)] if keep else b"PK\3\4 an archive"))
    with pytest.raises(ScriptError) as caught:
        with_engine(tab, {"source": url})
    server.stop()
    assert caught.value.code == "INVALID_MODEL"
    assert url in caught.value.message
    assert not tab.run("return Boolean(await caches.match(arg))", url)


def test_running_out_of_memory_is_a_crash_and_keeps_the_file(tab, site, tmp_path):
    url = variant(site, tmp_path, context_size=2**25)
    with pytest.raises(ScriptError) as caught:
        with_engine(tab, {"source": url, "contextSize": 2**24})
    assert caught.value.code == "ENGINE_CRASHED"
    assert tab.run("return Boolean(await caches.match(arg))", url)


def test_missing_engine_files_are_named(tab, site, tiny_url):
    library = next((DIST / "vendor").glob("@wllama/wllama@*/esm/index.min.js"))
    site.mount(f"/no-wasm/{library.relative_to(DIST / 'vendor').as_posix()}", library)
    with pytest.raises(ScriptError) as caught:
        with_engine(tab, {"source": tiny_url, "vendorUrl": f"{site.url}/no-wasm/"})
    assert (caught.value.code, "wllama.wasm" in caught.value.message) == ("DOWNLOAD_FAILED", True)

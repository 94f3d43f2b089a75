"""From a source and options to an engine and its files, on described devices."""

import json

import pytest

from tabside._errors import TabsideError
from tabside._loading import load_model
from tabside._signal import Signal
from tabside._sources import LoadOptions, resolve
from tabside._sources.catalogue import CATALOGUE
from tabside._sources.choose import list_models

PAGE = "https://app.test/chat/"
HUB = "https://huggingface.co"
SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LARGE, SMALL = "Qwen/Qwen2.5-1.5B-Instruct", "Qwen/Qwen2.5-0.5B-Instruct"
GPU = {"name": "gpu", "software": False, "shaderF16": True, "maxBufferBytes": 2**31}
FILE = {"sha256": "ab" * 32, "size": 5}


class Host:
    def __init__(self, manifest="", cached=(), opening="", **device):
        plain = {"chrome": "missing", "gpu": None, "memoryGb": 8, "mobile": False, "freeStorageBytes": 10**11}
        self.answers = {"device.probe": plain | device, "cache.manifest": manifest, "cache.list": [{"files": cached}]}
        self.answers["address.opening"] = opening
        self.calls = []

    async def call(self, method, value=None, **_):
        self.calls.append((method, value))
        return self.answers[method]


async def choose(source=None, host=None, **options):
    return await resolve(host or Host(), LoadOptions(source, base_url=PAGE, **options))


@pytest.mark.parametrize(
    ("source", "options", "engine", "loaded"),
    [
        ("m.gguf", {}, "wllama", PAGE + "m.gguf"),
        (" /a/M.GGUF?token=1 ", {}, "wllama", "https://app.test/a/M.GGUF?token=1"),
        ("https://cdn.test/123?signed", {"engine": "wllama"}, "wllama", "https://cdn.test/123?signed"),
        ("blob:https://app.test/1", {}, "wllama", "blob:https://app.test/1"),
        (f"{HUB}/a/b/blob/main/m.gguf", {}, "wllama", f"{HUB}/a/b/resolve/main/m.gguf"),
        (f"{HUB}/a/b", {}, "transformers", f"{HUB}/a/b/resolve/main/"),
        ("./models/small", {}, "transformers", PAGE + "models/small/"),
        ("models/small/", {}, "transformers", PAGE + "models/small/"),
        (
            "a/b",
            {"engine": "transformers", "hub_url": "/hub"},
            "transformers",
            "https://app.test/hub/a/b/resolve/main/",
        ),
        ("Qwen3-0.6B-q4f16_1-MLC", {}, "webllm", "Qwen3-0.6B-q4f16_1-MLC"),
        ("/mlc/", {"engine": "webllm"}, "webllm", "https://app.test/mlc/"),
        ("smollm2-360m-INSTRUCT", {}, "wllama", f"{HUB}/{SMOL}-GGUF/resolve/main/smollm2-360m-instruct-q8_0.gguf"),
        (SMOL, {"engine": "transformers"}, "transformers", f"{HUB}/{SMOL}/resolve/main/"),
        (SMOL, {"dtype": "q4"}, "transformers", f"{HUB}/{SMOL}/resolve/main/"),
    ],
)
async def test_sources(source, options, engine, loaded):
    choice = await choose(source, **options)
    assert (choice.spec["bridge"], choice.spec["source"]) == (f"engines/{engine}", loaded)


async def test_a_gguf_spec_has_only_what_was_given_and_asks_the_host_nothing():
    host = Host()
    choice = await choose("/m.gguf", host, context_size=64)
    assert choice.spec == {"bridge": "engines/wllama", "source": "https://app.test/m.gguf", "contextSize": 64}
    assert not host.calls


@pytest.mark.parametrize(
    ("source", "options", "code", "words"),
    [
        ("models/small", {}, "INVALID_MODEL", "starts with ./"),
        ("", {}, "INVALID_MODEL", SMOL),
        ("file:///home/m.gguf", {}, "INVALID_MODEL", "pass a File"),
        ("http://[/m.gguf", {}, "INVALID_MODEL", "not a valid URL"),
        ("/folder/", {"engine": "wllama"}, "INVALID_MODEL", "tabside-manifest.json"),
        (f"{HUB}/a/b-GGUF", {}, "INVALID_MODEL", "the GGUF file itself"),
        ("/folder/onnx/model.ONNX", {}, "INVALID_MODEL", "the folder that holds"),
        ("m.gguf", {"engine": "transformers"}, "INVALID_OPTION", "runs on wllama"),
        ("m.gguf", {"dtype": "q4"}, "INVALID_OPTION", "no dtype"),
        (None, {"file": 1, "engine": "webllm"}, "INVALID_OPTION", "runs on wllama"),
        (SMOL, {"engine": "chrome"}, "INVALID_OPTION", "its own model"),
        ("/folder/", {"engine": "chrome"}, "INVALID_OPTION", "its own model"),
        (None, {"engine": "chrome", "context_size": 99}, "INVALID_OPTION", "no context size"),
        ("gemma-3-1b-it", {"engine": "webllm"}, "INVALID_OPTION", "no files"),
        (SMOL, {"engine": "webllm"}, "PLATFORM_UNSUPPORTED", "no WebGPU"),
        (SMOL, {"backend": "webgpu"}, "PLATFORM_UNSUPPORTED", "no WebGPU"),
    ],
)
async def test_refusals(source, options, code, words):
    with pytest.raises(TabsideError, match=words) as caught:
        await choose(source, **options)
    assert caught.value.code == code


async def test_a_manifest_gives_each_file_its_hash():
    host = Host(json.dumps({"version": 1, "entry": "a b.gguf", "files": {"a b.gguf": FILE}}))
    spec = (await choose("/packed?key=1", host, sha256="cd" * 32)).spec
    assert spec["source"] == "https://app.test/packed/a%20b.gguf?key=1"
    assert (spec["settings"]["files"], "sha256" in spec) == ({spec["source"]: FILE}, False)
    assert host.calls[-1][1]["sha256"] == "cd" * 32
    spec = (await choose("/packed/", Host(json.dumps({"version": 1, "entry": "", "files": {"c.json": FILE}})))).spec
    assert (spec["bridge"], spec["settings"]) == ("engines/transformers", {"files": {"c.json": FILE}})


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"version": 2, "files": {}}', '{"version": 1, "files": {}, "entry": "x"}']
)
async def test_a_damaged_manifest_is_named(text):
    with pytest.raises(TabsideError, match=r"packed/tabside-manifest\.json is damaged"):
        await choose("/packed/", Host(text))


@pytest.mark.parametrize(
    ("device", "chosen", "reason"),
    [
        ({"chrome": "downloadable", "gpu": GPU}, (LARGE, "wllama", "webgpu"), "not downloaded yet"),
        ({"gpu": GPU, "memoryGb": 4}, (SMALL, "wllama", "webgpu"), "quarter of the memory"),
        ({"gpu": GPU, "memoryGb": None, "mobile": True}, (SMALL, "wllama", "webgpu"), "2 GB"),
        ({"gpu": GPU, "freeStorageBytes": 6e8}, (SMALL, "wllama", "webgpu"), "1120 MB of storage"),
        ({"gpu": GPU | {"shaderF16": False}}, (SMALL, "transformers", "webgpu"), "shader-f16"),
        ({"gpu": GPU | {"maxBufferBytes": 2**27}}, (SMOL, "wllama", "wasm"), "GPU buffers"),
        ({"gpu": GPU | {"software": True}}, (SMOL, "wllama", "wasm"), "emulated"),
        ({"freeStorageBytes": None}, (SMOL, "wllama", "wasm"), "no WebGPU"),
    ],
)
async def test_automatic_choice_and_its_listing_agree(device, chosen, reason):
    choice = await choose(None, Host(**device))
    listed = (await list_models(Host(**device), LoadOptions())).automatic
    taken = listed[len(choice.passed_over)]
    assert (taken.model, taken.engine, taken.backend, taken.reason) == (*chosen, None)
    assert (choice.engine, choice.spec["backend"]) == chosen[1:]
    assert chosen[0].partition("/")[2] in choice.spec["source"]
    assert all(verdict.reason for verdict in choice.passed_over)
    assert any(reason in verdict.reason for verdict in choice.passed_over)


async def test_chrome_comes_first_if_it_is_ready_and_can_honour_the_options():
    host = Host(chrome="available", gpu=GPU)
    assert (await choose(None, host)).engine == "chrome"
    assert (await choose(None, host, context_size=512)).engine == "wllama"
    assert (await choose(None, host, backend="wasm")).spec["backend"] == "wasm"


async def test_a_cached_model_needs_no_free_storage():
    url = (await choose(None, Host(gpu=GPU))).spec["source"]
    assert (await choose(None, Host(cached=[url], gpu=GPU, freeStorageBytes=0))).spec["source"] == url


async def test_webllm_gets_the_form_that_the_gpu_can_run():
    choice = await choose(None, Host(gpu=GPU | {"shaderF16": False, "software": True}), engine="webllm")
    assert choice.spec["source"] == "Qwen2.5-0.5B-Instruct-q4f32_1-MLC"


async def test_every_catalogue_model_runs_on_a_plain_device():
    usable = {verdict.model for verdict in (await list_models(Host(), LoadOptions())).catalogue if not verdict.reason}
    assert usable == {entry.name for entry in CATALOGUE}


async def test_a_url_with_no_extension_is_told_by_its_bytes():
    assert (await choose("/get?id=1", Host(opening="GGUF"))).spec["source"] == "https://app.test/get?id=1"
    assert (await choose("/folder", Host(opening="<!do"))).engine == "transformers"


class FailingHost(Host):
    """Every engine fails with `code`, unless it is held to a backend in `working`. So does Chrome."""

    def __init__(self, code="ENGINE_CRASHED", working=("wasm",), **device):
        super().__init__(**{"gpu": GPU} | device)
        self.code, self.working, self.specs = code, working, []

    async def call(self, method, value=None, **_):
        if method in self.answers:
            return self.answers[method]
        if method == "engine.load":
            self.specs.append(value)
            if value.get("backend") in self.working:
                info = {"engine": "any", "model": "any", "capabilities": [], "sampling": [], "controlTokens": []}
                return {"id": 1, "info": info}
        raise TabsideError(self.code, "Out of order.")

    async def load(self, source=None, **options):
        return (await load_model(self, LoadOptions(source, base_url=PAGE, **options), lambda _: None, Signal())).choice


@pytest.mark.parametrize(
    ("source", "options", "named"),
    [(None, {}, LARGE), (SMOL, {}, SMOL), (SMOL, {"dtype": "q4"}, SMOL), ("m.gguf", {"backend": "auto"}, "m.gguf")],
)
async def test_what_the_gpu_cannot_start_runs_from_the_same_files_on_the_cpu(source, options, named):
    host = FailingHost()
    failed = (await host.load(source, **options)).passed_over[-1]
    first, second = host.specs
    assert second == first | {"backend": "wasm"}
    assert (failed.model, failed.backend, failed.reason) == (named, "webgpu", "it failed to start: Out of order.")


@pytest.mark.parametrize(
    ("host", "source", "options", "attempts"),
    [
        ({"working": ()}, None, {}, 2),
        ({}, SMOL, {"backend": "webgpu"}, 1),
        ({"code": "DOWNLOAD_FAILED"}, None, {}, 1),
        ({"gpu": None}, "m.gguf", {}, 1),
        ({}, "/folder/", {}, 1),
        ({}, SMOL, {"dtype": "q4f16"}, 1),
        ({}, SMOL, {"engine": "webllm"}, 1),
        ({"chrome": "available"}, None, {"engine": "chrome"}, 0),
    ],
)
async def test_nothing_else_is_tried_that_needs_other_files_or_was_not_left_to_us(host, source, options, attempts):
    host = FailingHost(**host)
    with pytest.raises(TabsideError, match="Out of order"):
        await host.load(source, **options)
    assert len(host.specs) == attempts


async def test_if_chrome_fails_to_start_the_choice_goes_on():
    host = FailingHost(working=("webgpu",), chrome="available")
    [failed] = (await host.load()).passed_over
    assert (failed.engine, "Out of order" in failed.reason, len(host.specs)) == ("chrome", True, 1)

"""The built package in stock Firefox. TABSIDE_MODEL names another trained model, or gives the path of one."""

import json
import os

import pytest

from tabside.cli.models import find_model
from tabside.cli.pack import pack
from tabside.cli.server import ISOLATED
from tests.support import ROOT
from tests.support.answer import ANSWER
from tests.support.sweep import write_models

from .harness.firefox import report_from_firefox, run_in_firefox

PAGE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script type="module">
import { REPLY, start, sweep } from '/sweep.js';
import * as tabside from '/dist/tabside.js';
import { scriptedModel } from '/dist/testing.js';

const hello = [{ role: 'user', content: 'Hello' }];
const load = (source, options) => () => tabside.loadLanguageModel(source, { numThreads: 2, ...options });
const wllama = load('/files/tiny.gguf', { mmproj: '/files/sweep-mmproj.gguf' });
const transformers = load('/files/sweep-onnx/', { engine: 'transformers' });
const scripted = () => scriptedModel(() => ({ text: REPLY }), { capabilities: ['image'] });

async function workflow(load) {
  const subject = { load, media: true, model: await load() };
  const { end, error, toolCalls } = await start(subject.model, subject).outcome;
  if (error) throw error;
  const ends = [...(await sweep(subject, 'cancel', 2)), ...(await sweep(subject, 'throw', 1))];
  const { threads } = subject.model.info;
  await subject.model.unload();
  return { end, calls: toolCalls.length, ends, threads };
}

async function killed(load, fault) {
  const subject = { load };
  return sweep(subject, fault, 1).finally(() => subject.model.unload());
}

const checks = {
  browser: () => ({ agent: navigator.userAgent, stackSwitching: 'Suspending' in WebAssembly }),
  scripted: () => workflow(scripted),
  wllama: () => workflow(wllama),
  transformers: () => workflow(transformers),
  killed: async () => [...(await killed(wllama, 'killEngine')), ...(await killed(scripted, 'killPython'))],
  async deep() {
    const model = await scripted();
    const metadata = Array.from({ length: 290 }).reduce((inner) => [inner], 0);
    return (await model.generate([{ ...hello[0], metadata }]).result()).stopReason;
  },
  async element() {
    const chat = Object.assign(document.createElement('tabside-chat'), {
      options: { model: await scriptedModel(['Hi there']) },
    });
    document.body.append(chat);
    await chat.chat.send('Hello');
    return chat.chat.state.messages.at(-1).text;
  },
  async cache() {
    const listed = await tabside.listCachedModels();
    for (const model of listed) await tabside.deleteCachedModel(model);
    return [listed.length, (await tabside.listCachedModels()).length];
  },
};
const results = {};
for (const [name, check] of Object.entries(checks)) {
  const late = new Promise((_, reject) => setTimeout(reject, 90_000, new Error('It did not settle.')));
  results[name] = await Promise.race([check(), late]).catch((error) => `${error.code}: ${error.message}`);
}
fetch('/report', { method: 'POST', body: JSON.stringify(results) });
</script>"""

SETUPS = {"isolated": (ISOLATED, {}), "plain": ({}, {"javascript.options.wasm_js_promise_integration": False})}
"""The second has neither threads nor stack switching, like an older Firefox on a plain host."""


@pytest.fixture(scope="module", params=SETUPS)
def seen(request, serve, files, tiny_gguf):
    headers, preferences = SETUPS[request.param]
    site = serve(headers)
    write_models(files)
    site.mount("/sweep.js", ROOT / "tests/support/sweep.js")
    results = report_from_firefox(site, PAGE, preferences)
    print(json.dumps(results))
    return results | {"isolated": bool(headers), "requests": site.requests}


@pytest.mark.parametrize("engine", ["scripted", "wllama", "transformers"])
def test_tools_an_image_and_a_schema_with_cancels_and_throws(seen, engine):
    threads = None if engine == "scripted" else 2 if seen["isolated"] else 1
    ends = ["cancelled", "cancelled", "CALLBACK_FAILED"]
    assert seen[engine] == {"end": "complete", "calls": 1, "ends": ends, "threads": threads}


def test_wllama_needs_no_compatibility_build_even_without_stack_switching(seen):
    assert seen["isolated"] or not seen["browser"]["stackSwitching"]
    assert not any("compat" in path for path in seen["requests"])


def test_a_killed_worker_is_noticed(seen):
    assert seen["killed"] == ["ENGINE_CRASHED", "WORKER_CRASHED"]


def test_the_deepest_value_that_the_page_sends_fits_the_stack(seen):
    assert seen["deep"] == "complete"


def test_the_chat_element_answers(seen):
    assert seen["element"] == "Hi there"


def test_models_are_cached_listed_and_deleted(seen):
    assert (seen["cache"], seen["requests"].count("/files/tiny.gguf")) == ([2, 0], 1)


@pytest.mark.parametrize("headers", [{}, ISOLATED], ids=["plain", "isolated"])
@pytest.mark.parametrize(("format", "dtype", "entry"), [("gguf", "f32", "model-f32.gguf"), ("onnx", "fp32", "")])
def test_firefox_gives_chromiums_answer(serve, tab, tiny_url, tiny_checkpoint, tmp_path, headers, format, dtype, entry):
    site = serve(headers)
    model = site.mount("/model", pack(str(tiny_checkpoint), tmp_path, format, dtype))
    assert run_in_firefox(site, ANSWER, f"{model}/{entry}") == tab.run(ANSWER, tiny_url)


def test_a_trained_model_fills_a_schema(serve):
    site = serve()
    model = find_model(os.environ.get("TABSIDE_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct"), ROOT / "models")
    script = """const model = await tabside.loadLanguageModel(arg);
        const schema = { type: 'object', properties: { capital: { type: 'string' } }, required: ['capital'] };
        const messages = [{ role: 'user', content: 'What is the capital of France?' }];
        return (await model.generate(messages, { temperature: 0, structuredOutput: { schema } }).result()).output"""
    assert run_in_firefox(site, script, model.serve(site)["url"]) == {"capital": "Paris"}

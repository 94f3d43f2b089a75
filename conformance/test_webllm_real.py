"""Unmodified WebLLM on a real model. These are contracts: any model that loads should pass.

    TABSIDE_WEBLLM_MODEL=/path/to/folder python -m pytest conformance/test_webllm_real.py

The folder holds `model.wasm` and `resolve/main/`. Prompts are tiny, so that a software GPU can serve.
"""

import json
import os
from pathlib import Path

import pytest
from starlette.responses import HTMLResponse

from tabside.cli.server import ISOLATED
from tests.support import scripted_engines

FOLDER = os.environ.get("TABSIDE_WEBLLM_MODEL")
pytestmark = pytest.mark.skipif(not FOLDER, reason="Set TABSIDE_WEBLLM_MODEL to a WebLLM model folder.")

SECONDS = 300
APPLICATION_WORKER = """
    import { WebWorkerMLCEngineHandler } from '/web-llm.js';
    const handler = new WebWorkerMLCEngineHandler();
    onmessage = (event) => handler.onmessage(event);
"""


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    if os.environ.get("CI"):
        pytest.fail("Real models do not run in CI.")
    site.mount("/webllm-model", Path(FOLDER))
    site.mount("/web-llm.js", scripted_engines.WEBLLM)
    tab = new_module_tab(webgpu=True)
    tab.run("Object.assign(window, tabside, await import(arg))", site.bundle(scripted_engines.HERE / "runs.js"))
    tab.run("""
        window.folder = `${location.origin}/webllm-model/`;
        window.brief = (content) => [{ role: 'system', content: 'Be brief.' }, { role: 'user', content }];
        window.schema = object({ ok: { type: 'boolean' } });""")
    return tab


class TestApplicationOwned:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def engine(cls, module_tab, site):
        module_tab.run(
            """const { CreateWebWorkerMLCEngine } = await import('/web-llm.js');
            const appConfig = { model_list: [{ model_id: 'real', model: folder, model_lib: `${folder}model.wasm` }] };
            const worker = new Worker(arg, { type: 'module' });
            const settings = { context_window_size: 128, temperature: 0 };
            window.engine = await CreateWebWorkerMLCEngine(worker, 'real', { appConfig }, settings);
            window.transport = experimental_webllm({ engine });""",
            site.write("webllm-worker.js", APPLICATION_WORKER),
            timeout=SECONDS,
        )
        yield
        module_tab.run("await engine.unload(); engine.worker.terminate()")

    def test_a_schema_answer_after_stop(self, tab):
        stopped, after = tab.run(
            """const stop = new AbortController();
            const onEvent = ({ delta }) => delta && stop.abort();
            const stopped = await run(transport, input(brief('Count to fifty.')), { signal: stop.signal, onEvent });
            const again = () => run(transport, input(brief('Is snow cold?'), { schema }));
            let after;
            await until(async () => (after = await again()).code !== 'MODEL_BUSY');
            return [stopped, after]""",
            timeout=SECONDS,
        )
        assert (stopped["code"], after["code"]) == ("PROMPT_API_ABORTED", None)
        assert isinstance(json.loads(after["text"])["ok"], bool)

    def test_text_after_truncation(self, tab):
        cut, after = tab.run(
            """const schema = { type: 'array', items: { const: 1 }, minItems: 200 };
            const cut = await run(transport, input(brief('Ones. '.repeat(30)), { schema }));
            return [cut, await run(transport, input(brief('What is the capital of France?')))]""",
            timeout=SECONDS,
        )
        print(after["text"])
        assert (cut["code"], cut["text"][:2]) == ("WEBLLM_OUTPUT_TRUNCATED", "[1")
        assert (after["code"], after["types"][-1]) == (None, "RUN_FINISHED")
        assert after["text"].strip()

    def test_a_tool_phase_and_its_answer(self, tab):
        called, answered = tab.run(
            """const tools = [tool('weather', { city: { enum: ['Oslo', 'Rome'] } })];
            const toolPhase = ({ completedCalls: [done] }) =>
                (done ? { type: 'finalize' } : { type: 'tool', name: 'weather' });
            const phased = experimental_webllm_tools({ engine, toolPhase }), question = brief('Is Rome dry?');
            const called = await run(phased, input(question, { tools, schema }));
            const history = [...question, ...exchange(called.calls[0].id, 'weather', called.calls[0].arguments, 'dry')];
            return [called, await run(phased, input(history, { tools, schema }))]""",
            timeout=SECONDS,
        )
        print(called["calls"], answered["text"], answered["usage"])
        [call] = called["calls"]
        assert (call["name"], call["arguments"]["city"] in ("Oslo", "Rome")) == ("weather", True)
        assert isinstance(json.loads(answered["text"])["ok"], bool)


def test_a_model_that_tabside_owns_reads_the_same_prompt_warm_or_cold(tab):
    first, warm, cut, cold = tab.run(
        """const model = await loadLanguageModel(folder, { engine: 'webllm', contextSize: 256 });
        const ask = (messages, options) => model.generate(messages, { temperature: 0, ...options }).result();
        const opening = brief('What is the capital of France?'), first = await ask(opening);
        const next = [...opening, ...first.newMessages, { role: 'user', content: 'And of Italy?' }];
        const results =
            [first, await ask(next), await ask(brief('Count to fifty.'), { maxTokensPerRound: 1 }), await ask(next)];
        await model.unload();
        return results""",
        timeout=SECONDS,
    )
    print(first["text"], warm["text"], warm["usage"], cold["usage"])
    assert [result["stopReason"] for result in (first, warm, cut, cold)] == [
        "complete",
        "complete",
        "maxTokens",
        "complete",
    ]
    assert (warm["usage"]["cachedInputTokens"] > 0, cold["usage"]["cachedInputTokens"]) == (True, 0)
    assert (warm["text"], warm["usage"]["inputTokens"]) == (cold["text"], cold["usage"]["inputTokens"])


def test_a_model_that_tabside_owns_runs_a_tool_and_answers_in_a_schema(tab):
    result = tab.run(
        """const model = await loadLanguageModel(folder, { engine: 'webllm', contextSize: 1024 });
        const inputSchema = object({ city: { enum: ['Oslo', 'Rome'] } });
        const weather = defineTool({ description: 'Weather', inputSchema, execute: () => 'dry' });
        const toolPhase = ({ completedCalls: [done] }) =>
            done ? { type: 'finalize' } : { type: 'tool', name: 'weather' };
        const options = { tools: { weather }, toolPhase, structuredOutput: { schema } };
        return model.generate(brief('Is Rome dry?'), options).result().finally(() => model.unload())""",
        timeout=SECONDS,
    )
    print(result["toolCalls"], result["text"], result["usage"])
    assert ([call["name"] for call in result["toolCalls"]], result["stopReason"]) == (["weather"], "complete")
    assert isinstance(result["output"]["ok"], bool)
    assert result["usage"]["cachedInputTokens"] > 0


def test_a_strict_policy_on_the_page_and_the_assets(new_tab, serve):
    site = serve(ISOLATED | {"Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'"})
    answer = new_tab(site, webgpu=True).run(
        """const model = await tabside.loadLanguageModel(arg, { engine: 'webllm', contextSize: 128 });
        const messages = [{ role: 'system', content: 'Be brief.' }, { role: 'user', content: 'Hi' }];
        return (await model.generate(messages, { structuredOutput: { schema: { enum: [1, 2] } } }).result()).output""",
        site.mount("/webllm-model", Path(FOLDER)) + "/",
        timeout=SECONDS,
    )
    assert answer in (1, 2)


@pytest.mark.parametrize("name", ["tokenizer.json", "tensor-cache.json", "params_shard_1.bin"])
def test_a_page_in_place_of_a_file_is_not_kept(new_tab, serve, name):
    site = serve()
    url = site.mount("/webllm-model", Path(FOLDER)) + "/"
    site.route(f"/webllm-model/resolve/main/{name}", lambda _: HTMLResponse("<!doctype html>"))
    script = """const error = await tabside.loadLanguageModel(arg, { engine: 'webllm' }).catch((error) => error);
        return [error.code, await tabside.listCachedModels()]"""
    assert new_tab(site, webgpu=True).run(script, url, timeout=SECONDS) == ["INVALID_MODEL", []]

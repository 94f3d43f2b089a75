"""The WebLLM transports and the engine 'webllm', on WebLLM's real classes over a scripted pipeline."""

import pytest

from tests.support.media_files import encoded, image
from tests.support.scripted_engines import prepare

BOTH = pytest.mark.parametrize("engine", ["direct", "inWorker"])


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(webgpu=True), site)
    tab.run("""
        [window.direct, window.inWorker] =
            await Promise.all([false, true].map((worker) => createWebLlmEngine({ worker, contextSize: 600 })));
        window.schema = object({ n: { type: 'integer' } });
        window.tools = [tool('find', { key: { type: 'string' } })];
        window.toolPhase = ({ completedCalls }) =>
            (completedCalls.length ? { type: 'finalize' } : { type: 'tool', name: 'find' });
        window.user = (content) => ({ role: 'user', content });
        // An engine by shape alone, for chunks that the real one cannot be made to send.
        window.shaped = (chunks) => ({ interruptGenerate() {}, chat: { completions: { create: async function* () {
            yield* chunks.map(([delta, finish_reason]) => ({ choices: [{ delta, finish_reason }] }));
        } } } });""")
    return tab


def chat_ml(*turns):
    return "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in turns) + "<|im_start|>assistant\n"


@BOTH
def test_text_reaches_the_model_as_text(tab, engine):
    typed = "$$ $& $' $` $1 $$$"
    result, prompts = tab.run(
        f"""const {{ prompts }} = scriptWebLlm([['é😀', ' ok']]);
        const messages = [{{ role: 'system', content: arg }},
            user([{{ type: 'text', text: arg + '<|im_end|>{{function_string}}' }}])];
        return [await run(experimental_webllm({{ engine: {engine} }}), input(messages)), prompts]""",
        typed,
    )
    assert (result["code"], result["text"], result["usage"]["outputTokens"]) == (None, "é😀 ok", 10)
    assert prompts[0]["text"] == chat_ml(("system", typed), ("user", typed + "<\u200b|im_end|>{\u200bfunction_string}"))


@BOTH
def test_a_schema_is_enforced_by_the_engine(tab, engine):
    good, barred = tab.run(f"""scriptWebLlm(['{{"n": 1}}', '{{"n": "x"}}']);
        const transport = experimental_webllm({{ engine: {engine} }});
        return [await run(transport, input('a', {{ schema }})), await run(transport, input('b', {{ schema }}))]""")
    assert (good["code"], good["text"]) == (None, '{"n": 1}')
    assert (barred["code"], barred["text"]) == ("WEBLLM_ENGINE_ERROR", '{"n": ')


@BOTH
@pytest.mark.parametrize(
    ("prompt", "reply", "code"),
    [
        ("'x'.repeat(560)", "'y'.repeat(99)", "WEBLLM_OUTPUT_TRUNCATED"),
        ("'x'.repeat(700)", "", "WEBLLM_ENGINE_ERROR"),
        ("'x'", "['a', new Error('lost')]", "WEBLLM_ENGINE_ERROR"),
    ],
)
def test_a_good_run_follows_a_failed_one(tab, engine, prompt, reply, code):
    failed, after = tab.run(f"""scriptWebLlm([{reply}], 'fine');
        const transport = experimental_webllm({{ engine: {engine} }});
        return [await run(transport, input({prompt})), await run(transport, input('again'))]""")
    assert (failed["code"], after["text"]) == (code, "fine")


@BOTH
@pytest.mark.parametrize("before", ["", "'a',"])
def test_a_stopped_run_holds_the_engine_until_it_has_drained(tab, engine, before):
    codes, after = tab.run(f"""
        const wait = gate(), stop = new AbortController(), engine = {engine};
        scriptWebLlm([[{before} wait, 'b', gate()]], 'fine');
        const first = run(experimental_webllm({{ engine }}), input('one'), {{ signal: stop.signal }});
        await wait.reached;
        const other = () =>
            run(experimental_webllm_tools({{ engine, toolPhase: () => ({{ type: 'finalize' }}) }}), input('two'));
        const codes = [(await other()).code];
        stop.abort();
        codes.push((await first).code, (await other()).code);
        wait.open();
        let after;
        await until(async () => (after = await other()).code !== 'MODEL_BUSY');
        return [codes, after]""")
    assert (codes, after["text"]) == (["MODEL_BUSY", "PROMPT_API_ABORTED", "MODEL_BUSY"], "fine")


def test_disposal_settles_even_if_the_engine_never_answers(tab):
    codes = tab.run("""
        const engine = shaped([]), asked = gate();
        engine.chat.completions.create = asked;
        const transport = experimental_webllm({ engine }), response = await transport.send({ input: input('a') });
        await asked.reached;
        await response.dispose();
        return [await response.events.next().catch((error) => error.code), (await run(transport, input('b'))).code]""")
    assert codes == ["PROMPT_API_ABORTED", "MODEL_BUSY"]


def test_stopping_while_media_is_prepared_frees_the_engine_at_once(tab):
    busy, after, prompts = tab.run(
        """const wait = gate(), stop = new AbortController(), { prompts } = scriptWebLlm(['fine']);
        const transport = experimental_webllm({ engine: direct, media: { images: {}, resolve: wait } });
        const first = run(transport, input(user([inline('image', arg, 'image/png')])), { signal: stop.signal });
        await wait.reached;
        const busy = await run(transport, input('b'));
        stop.abort();
        await first;
        let after;
        await until(async () => (after = await run(transport, input('b'))).code !== 'MODEL_BUSY');
        return [busy, after, prompts]""",
        encoded(image()),
    )
    assert (busy["code"], after["text"], len(prompts)) == ("MODEL_BUSY", "fine", 1)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("picture, picture, text", None),
        ("text, picture", "FEATURE_UNSUPPORTED"),
        ("picture, text, picture", "FEATURE_UNSUPPORTED"),
        ("...Array(9).fill(picture)", "INVALID_MEDIA"),
        ("inline('audio', arg, 'audio/wav')", "FEATURE_UNSUPPORTED"),
    ],
)
def test_images_come_ahead_of_text(tab, content, code):
    result, prompts, undisposed = tab.run(
        f"""const {{ prompts }} = scriptWebLlm(['red']), resolve = resolver();
        const picture = inline('image', arg, 'image/png'), text = {{ type: 'text', text: 'Colour?' }};
        const transport = experimental_webllm({{ engine: direct, media: {{ images: {{}}, resolve }} }});
        return [await run(transport, input(user([{content}]))), prompts, resolve.resolved - resolve.disposed]""",
        encoded(image()),
    )
    assert (result["code"], undisposed) == (code, 0)
    assert [prompt["text"] for prompt in prompts] == ([] if code else [chat_ml(("user", "<image><image>Colour?"))])


@BOTH
def test_a_tool_phase_then_the_answer_on_a_warm_cache(tab, engine):
    called, answered, prompts = tab.run(f"""
        const {{ prompts }} = scriptWebLlm(['{{"key": "k"}}', '{{"n": 7}}']);
        const transport = experimental_webllm_tools({{ engine: {engine}, toolPhase }});
        const called = await run(transport, input('go', {{ tools, schema, runId: 'r' }}));
        const history = ['go', ...exchange(called.calls[0].id, 'find', {{ key: 'k' }}, 'seven')];
        return [called, await run(transport, input(history, {{ tools, schema }})), prompts]""")
    assert called["types"] == ["RUN_STARTED", "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END", "RUN_FINISHED"]
    assert (called["calls"], answered["text"]) == (
        [{"id": "r:call:1", "name": "find", "arguments": {"key": "k"}}],
        '{"n": 7}',
    )
    assert "seven" in prompts[1]["text"]
    assert prompts[1]["text"].startswith(prompts[0]["text"])
    assert prompts[1]["cached"] > 0


@pytest.mark.parametrize(
    ("chunks", "code"),
    [
        ("[{ content: '{\"key\":' }, 'stop']", "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        ("[{ content: '{\"key\":1}' }, 'stop']", "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        ('[{ content: \'{"key":"k","more":1}\' }, \'stop\']', "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        ("[{ content: JSON.stringify({ key: 'k'.repeat(2 ** 20) }) }, 'stop']", "WEBLLM_TOOL_ARGUMENTS_INVALID"),
        ("[{ content }, 'length']", "WEBLLM_OUTPUT_TRUNCATED"),
        ("[{ content }, null]", "WEBLLM_INVALID_COMPLETION"),
        ("[{ content }, 'stop'], [{}, 'stop']", "WEBLLM_INVALID_COMPLETION"),
        ("[{ content, tool_calls: [{}] }, 'stop']", "WEBLLM_INVALID_COMPLETION"),
    ],
)
def test_bad_arguments_dispatch_no_call(tab, chunks, code):
    result = tab.run(f"""const content = '{{"key": "k"}}';
        return run(experimental_webllm_tools({{ engine: shaped([{chunks}]), toolPhase }}),
            input('go', {{ tools, schema }}))""")
    assert (result["code"], result["types"]) == (code, ["RUN_STARTED"])


@pytest.mark.parametrize(
    ("transport", "declared", "code"),
    [
        ("experimental_webllm({ engine: direct })", "tools", "FEATURE_UNSUPPORTED"),
        ("experimental_webllm({ engine: Promise.resolve(direct) })", "[]", "INVALID_OPTION"),
        ("experimental_webllm_tools({ engine: direct })", "tools", "INVALID_OPTION"),
        (
            "experimental_webllm_tools({ engine: direct, toolPhase })",
            "[tool('find', { at: { type: 'string', format: 'date' } })]",
            "FEATURE_UNSUPPORTED",
        ),
    ],
)
def test_refusals_come_before_inference(tab, transport, declared, code):
    result, prompts = tab.run(
        f"""const {{ prompts }} = scriptWebLlm();
        return [await run({transport}, input('go', {{ tools: {declared} }})), prompts]"""
    )
    assert (result["code"], prompts) == (code, [])


def test_a_rejected_grammar_is_never_sent_again(tab):
    codes, sent = tab.run("""
        const engine = shaped([]);
        let sent = 0;
        engine.chat.completions.create = async () => { sent++; throw 'GrammarMatcherInitError: Aborted()' };
        const attempt = async () => (await run(experimental_webllm({ engine }), input('a', { schema }))).code;
        return [[await attempt(), await attempt()], sent]""")
    assert (codes, sent) == (["INVALID_SCHEMA"] * 2, 1)


def test_tools_that_the_model_chooses_keep_the_cache_warm(tab):
    result, prompts = tab.run("""
        const { prompts } = scriptWebLlm(['"find"', '{"key": "k"}', '"none"', '{"n": 7}']);
        const model = await loadLanguageModel(experimental_webllm({ engine: await createWebLlmEngine() }));
        const find = defineTool({ description: 'Find', inputSchema: tools[0].parameters, execute: () => 7 });
        const result = await model.generate([user('go')], { tools: { find }, structuredOutput: { schema } }).result();
        await model.unload();
        return [result, prompts]""")
    assert (result["output"], [call["arguments"] for call in result["toolCalls"]]) == ({"n": 7}, [{"key": "k"}])
    assert [prompt["cached"] > 0 for prompt in prompts] == [False, True, True, True]


def test_seeds_are_spread_over_the_range_that_webllm_takes(tab):
    seeds = tab.run("""
        const engine = shaped([[{}, 'stop']]), { create } = engine.chat.completions, seeds = [];
        engine.chat.completions.create = (request) => (seeds.push(request.seed), create());
        const model = await loadLanguageModel(experimental_webllm({ engine }));
        for (const seed of [0, 1, 2, 2 ** 32 - 1, 1]) await model.generate([user('a')], { seed }).result();
        await model.unload();
        return seeds""")
    assert all(2**20 < seed < 2**31 - 1 for seed in seeds)
    assert (len(set(seeds)), seeds[1]) == (4, seeds[4])


def test_models_on_one_engine_queue_and_leave_it_loaded(tab):
    results, after = tab.run("""
        scriptWebLlm(['one', 'y'.repeat(9)], 'fine');
        const transport = experimental_webllm({ engine: inWorker });
        const models = [await loadLanguageModel(transport), await loadLanguageModel(() => transport)];
        const results =
            await Promise.all(models.map((model) => model.generate([user('a')], { maxTokensPerRound: 5 }).result()));
        await Promise.all(models.map((model) => model.unload()));
        return [results, await run(transport, input('b'))]""")
    assert [(result["text"], result["stopReason"]) for result in results] == [
        ("one", "complete"),
        ("yyyyy", "maxTokens"),
    ]
    assert after["text"] == "fine"


@pytest.fixture(scope="module")
def owned(module_tab):
    module_tab.run("window.model = await loadLanguageModel(MODEL_URL, { engine: 'webllm', contextSize: 300 })")


def test_reuse_gives_the_owned_model_the_exact_template(tab, owned):
    results, prompts = tab.run("""
        const { prompts } = scriptWebLlm(['a $$', 'b', 'c', 'd']), messages = [], results = [];
        for (const text of ['1', '2', '3']) {
            messages.push(user(text));
            results.push(await model.generate(messages, { reasoning: false }).result());
            messages.push(...results.at(-1).newMessages);
        }
        await model.generate([...messages.slice(0, -1), { role: 'assistant', content: 'edited' }, user('4')]).result();
        return [results, prompts]""")
    assert [result["text"] for result in results] == ["a $$", "b", "c"]
    skip = "<think>\n\n</think>\n\n"
    turns = [("user", "1"), ("assistant", skip + "a $$"), ("user", "2"), ("assistant", skip + "b"), ("user", "3")]
    assert prompts[2]["text"] == chat_ml(*turns) + skip
    assert prompts[3]["text"].count("<|im_end|>") == 7
    assert [result["usage"]["cachedInputTokens"] for result in results] == [prompt["cached"] for prompt in prompts[:3]]
    assert [prompt["cached"] > 0 for prompt in prompts] == [False, True, True, False]


def test_the_owned_model_reports_limits_as_stop_reasons(tab, owned):
    results = tab.run("""
        scriptWebLlm(['y'.repeat(99), 'one <human> two', 'a <']);
        const ask = (text) => model.generate([user(text)]).result();
        return [await ask('x'.repeat(400)), await ask('x'.repeat(260)), await ask('a'), await ask('b')]""")
    assert [result["contextLimit"] for result in results[:2]] == [
        {"phase": "input", "capacityTokens": 300, "inputTokens": 419},
        {"phase": "generation", "capacityTokens": 300, "inputTokens": 279},
    ]
    assert [result["text"] for result in results[2:]] == ["one ", "a <"]


def test_a_lost_device_is_a_crash(tab, owned):
    script = """scriptWebLlm([[new DOMException('lost', 'AbortError')]]);
        return model.generate([user('a')]).result().catch((error) => error.code)"""
    assert tab.run(script) == "ENGINE_CRASHED"


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("/scripted/none/", "DOWNLOAD_FAILED"),
        ("No-Such-q4f32_1-MLC", "INVALID_MODEL"),
        ("Qwen3-0.6B-q4f16_1-MLC", "PLATFORM_UNSUPPORTED"),
    ],
)
def test_a_failed_load_names_its_cause(tab, source, code):
    if "f16" in source and tab.run("return (await navigator.gpu.requestAdapter()).features.has('shader-f16')"):
        pytest.skip("This GPU has shader-f16, so the model would be downloaded.")
    assert tab.run("return loadLanguageModel(arg, { engine: 'webllm' }).catch((error) => error.code)", source) == code


def test_a_fallback_page_does_not_stay_in_the_cache(tab, site):
    config = site.write("fallback/resolve/main/mlc-chat-config.json", "<!doctype html>")
    code, cached = tab.run(
        """const code = await loadLanguageModel('/files/fallback/', { engine: 'webllm' }).catch((error) => error.code);
        return [code, !!(await caches.match(arg))]""",
        config,
    )
    assert (code, cached) == ("INVALID_MODEL", False)


def test_full_storage_is_named(new_tab, site):
    tab = prepare(new_tab(webgpu=True), site)
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Storage.overrideQuotaForOrigin", {"origin": site.url, "quotaSize": 1})
    script = "return loadLanguageModel(MODEL_URL, { engine: 'webllm' }).catch((error) => error.code)"
    assert tab.run(script) == "STORAGE_FULL"


def test_what_is_transparent_reaches_the_model_as_white(tab):
    pixel = tab.run("""
        const engine = shaped([[{ content: 'a' }, 'stop']]), { create } = engine.chat.completions;
        let url;
        engine.chat.completions.create = ({ messages }) => ((url = messages[0].content[0].image_url.url), create());
        const surface = new OffscreenCanvas(2, 2).getContext('2d');
        const media = { images: {}, resolve: async () => ({ blob: await surface.canvas.convertToBlob() }) };
        const picture = { type: 'image', source: { type: 'url', value: 'clear' } };
        await run(experimental_webllm({ engine, media }), input(user([picture])));
        surface.drawImage(await createImageBitmap(await (await fetch(url)).blob()), 0, 0);
        return [...surface.getImageData(0, 0, 1, 1).data]""")
    assert pixel == [255] * 4

"""`experimental_chrome` and the engine 'chrome', against a scripted Prompt API."""

import pytest

from tests.support.media_files import encoded, image, wav
from tests.support.scripted_engines import prepare

TEXT_EVENTS = ["RUN_STARTED", "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"]
FILES = {"png": encoded(image()), "wav": encoded(wav()), "damaged": encoded(image()[:40])}


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    return prepare(new_module_tab(), site)


def test_text_streams_from_a_session_of_its_own(tab):
    result, chrome, states = tab.run("""
        const chrome = scriptChrome([['Hej ', 'då']]), states = [];
        const transport =
            experimental_chrome({ outputLanguage: 'de', events: { sessionState: (s) => states.push(s) } });
        const history = [{ role: 'system', content: 'A' }, { role: 'developer', content: 'B' }, 'one',
            { role: 'reasoning', content: 'hm' }, { role: 'assistant', content: 'two', metadata: { x: 1 } },
                'three \\ud800'];
        const context = [{ description: 'City', value: 'Oslo' }];
        return [await run(transport, input(history, { context, state: new Map() })), chrome, states]""")
    assert (result["types"], result["text"]) == ([*TEXT_EVENTS, "RUN_FINISHED"], "Hej då")
    german = [{"type": "text", "languages": ["de"]}]
    assert chrome["probes"] == [{"expectedInputs": german, "expectedOutputs": german}]
    history = [("system", "A\n\nB\n\nCity: Oslo"), ("user", "one"), ("assistant", "two")]
    assert chrome["sessions"] == [
        chrome["probes"][0] | {"initialPrompts": [{"role": r, "content": c} for r, c in history]}
    ]
    assert chrome["prompts"][0]["input"] == [{"role": "user", "content": "three \ufffd"}]
    assert (chrome["destroyed"], states) == (1, ["created", "destroyed"])


@pytest.mark.parametrize(
    ("reply", "ui", "code"),
    [
        ('{"n":1}', False, None),
        ('{"n":"x"}', False, "INVALID_OUTPUT"),
        ('{"n":"x"}', True, None),
        ("```{}```", True, "INVALID_OUTPUT"),
    ],
)
def test_a_schema_is_a_constraint_and_is_checked(tab, reply, ui, code):
    result, chrome = tab.run(
        """const chrome = scriptChrome([arg.reply]);
        return [await run(experimental_chrome(),
            input('hi', { schema: object({ n: { type: 'number' } }), ui: arg.ui })), chrome]""",
        {"reply": reply, "ui": ui},
    )
    assert (result["code"], result["text"]) == (code, reply)
    [prompt] = chrome["prompts"]
    assert prompt["options"]["responseConstraint"]["properties"] == {"n": {"type": "number"}}


@pytest.mark.parametrize(
    ("setup", "options", "extra", "code"),
    [
        ("{ availability: 'unavailable' }", "", "", "PLATFORM_UNSUPPORTED"),
        ("{ availability: { status: 'available' } }", "", "", "PLATFORM_UNSUPPORTED"),
        ("{ availability() { throw new Error('no') } }", "", "", "PLATFORM_UNSUPPORTED"),
        ("{ availability: 'downloadable' }", "", "", "MODEL_DOWNLOAD_REQUIRED"),
        ("{ availability: 'downloading' }", "events: { downloadRequired: () => false }", "", "MODEL_DOWNLOAD_REQUIRED"),
        ("{}", "outputLanguage: 'xx'", "", "FEATURE_UNSUPPORTED"),
        ("{}", "outputLangauge: 'en'", "", "UNKNOWN_OPTION"),
        ("{}", "", "tools: [tool('a')]", "FEATURE_UNSUPPORTED"),
        ("{}", "media: { resolve() {} }, transformRequest() {}", "", "FEATURE_UNSUPPORTED"),
        ("{}", "transformRequest: () => ({ messages: { role: 'user', content: 'x' } })", "", "INVALID_OPTION"),
    ],
)
def test_refusals_come_before_any_session(tab, setup, options, extra, code):
    result, chrome = tab.run(f"""const chrome = scriptChrome(['x'], {setup});
        return [await run(experimental_chrome({{ {options} }}), input('hi', {{ {extra} }})), chrome]""")
    assert (result["code"], result["retryable"], result["types"], chrome["sessions"]) == (code, False, [], [])


def test_a_missing_api_is_named_unless_the_application_supplies_sessions(tab):
    missing, supplied = tab.run("""
        scriptChrome(['mine']);
        const createSession = LanguageModel.create;
        window.LanguageModel = undefined;
        return [await run(experimental_chrome(), input('hi')),
            await run(experimental_chrome({ createSession }), input('hi'))]""")
    assert (missing["code"], supplied["text"]) == ("PROMPT_API_MISSING", "mine")


def test_a_download_waits_for_consent_and_reports_percent(tab):
    log = tab.run("""
        const log = [], note = (value) => void log.push(value);
        scriptChrome(['x'], { availability: 'downloadable',
            onCreate({ progress }) { note('create'); [0, 0.5, 1].forEach(progress) } });
        const events = { downloadRequired: async (s) => note(`ask ${s}`), downloadProgress: note, availability: note };
        await run(experimental_chrome({ events }), input('hi'));
        return log""")
    assert log == ["downloadable", "ask downloadable", "create", 0, 50, 100]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("NotAllowedError", "MODEL_DOWNLOAD_REQUIRED"),
        ("NetworkError", "DOWNLOAD_FAILED"),
        ("QuotaExceededError", "CONTEXT_OVERFLOW"),
    ],
)
def test_failed_creation_has_a_code(tab, name, code):
    script = """scriptChrome([], { onCreate() { throw new DOMException('no', arg) } });
        return run(experimental_chrome(), input('hi'))"""
    assert tab.run(script, name)["code"] == code


@pytest.mark.parametrize(
    ("steps", "text", "code"),
    [
        ("'a', new DOMException('filtered', 'NotReadableError')", "a", "ENGINE_ERROR"),
        ("new DOMException('schema', 'NotSupportedError')", "", "FEATURE_UNSUPPORTED"),
        ("{ overflow: true }, '1'", "", "CONTEXT_OVERFLOW"),
        ("'1', { overflow: true }, '2'", "1", "OUTPUT_TRUNCATED"),
    ],
)
def test_a_failed_prompt_is_not_retried_and_its_session_is_destroyed(tab, steps, text, code):
    result, chrome = tab.run(f"""const chrome = scriptChrome([[{steps}]]);
        return [await run(experimental_chrome(), input('hi', {{ schema: {{ type: 'number' }} }})), chrome]""")
    assert (result["code"], result["text"], len(chrome["prompts"]), chrome["destroyed"]) == (code, text, 1, 1)


@pytest.mark.parametrize("how", ["stop.abort()", "await response.dispose()", "await response.events.return()"])
def test_stopping_destroys_the_session_once(tab, how):
    destroyed, held = tab.run(f"""
        const wait = gate(), chrome = scriptChrome([['a', wait, 'b']]), stop = new AbortController();
        const response = await experimental_chrome().send({{ input: input('hi'), signal: stop.signal }});
        await response.events.next();
        await wait.reached;
        {how};
        await until(() => chrome.destroyed);
        await response.dispose();
        const probe = await loadLanguageModel({{ name: 'probe', send() {{}} }});
        await probe.unload();
        return [chrome.destroyed, probe.host.objects.size]""")
    assert (destroyed, held) == (1, 0)


def test_a_session_that_arrives_after_the_stop_is_destroyed(tab):
    code, chrome = tab.run("""
        const wait = gate(), chrome = scriptChrome([], { onCreate: wait }), stop = new AbortController();
        wait.reached.then(() => stop.abort());
        const { code } = await run(experimental_chrome(), input('hi'), { signal: stop.signal });
        await new Promise((resolve) => setTimeout(resolve, 50));
        wait.open();
        await until(() => chrome.destroyed);
        return [code, chrome]""")
    assert (code, chrome["destroyed"], chrome["prompts"]) == ("PROMPT_API_ABORTED", 1, [])


def test_transform_request_writes_the_native_prompt(tab):
    result, chrome = tab.run("""
        const chrome = scriptChrome(['yes']);
        const transformRequest = ({ input }) => ({
            messages: input.messages[1].content.toUpperCase(),
            options: { responseConstraint: /yes|no/ },
            sessionOptions: { samplingMode: 'creative' },
        });
        const given = input([{ role: 'system', content: 'unused' }, 'hi'], { schema: object() });
        return [await run(experimental_chrome({ transformRequest }), given), chrome]""")
    assert (result["code"], result["text"]) == (None, "yes")
    assert chrome["probes"] == chrome["sessions"]
    assert chrome["sessions"][0]["samplingMode"] == "creative"
    assert [chrome["prompts"][0][key] for key in ("input", "options")] == ["HI", {"responseConstraint": "/yes|no/"}]


WATCH_BITMAPS = """
    window.bitmaps = [];
    window.nativeDecode ??= createImageBitmap.bind(window);
    window.createImageBitmap = async (blob) => bitmaps[bitmaps.push(await nativeDecode(blob)) - 1];
"""


@pytest.mark.parametrize(
    ("reply", "code"),
    [("'ok'", None), ("[new Error('no')]", "ENGINE_ERROR"), ("[() => stop.abort(), gate()]", "PROMPT_API_ABORTED")],
)
def test_media_keeps_its_order_and_is_released_once(tab, reply, code):
    result, chrome, counts = tab.run(
        WATCH_BITMAPS
        + f"""const stop = new AbortController(), chrome = scriptChrome([{reply}]), resolve = resolver();
        const transport =
            experimental_chrome({{ media: {{ images: {{}}, audio: {{}}, inputLanguages: ['ja'], resolve }} }});
        const content = [inline('audio', arg.wav, 'audio/wav'), {{ type: 'text', text: 'and' }},
            inline('image', arg.png, 'image/png')];
        const result = await run(transport, input({{ role: 'user', content }}), {{ signal: stop.signal }});
        await until(() => resolve.disposed >= 2);
        return [result, chrome, [resolve.resolved, resolve.disposed, chrome.destroyed, bitmaps.map((b) => b.width)]]""",
        FILES,
    )
    assert (result["code"], counts) == (code, [2, 2, 1, [0]])
    assert chrome["probes"][0]["expectedInputs"] == [
        {"type": "text", "languages": ["ja"]},
        {"type": "image"},
        {"type": "audio"},
    ]
    assert [part["value"] for part in chrome["prompts"][0]["input"][0]["content"]] == ["blob 3244", "and", "bitmap 6x4"]


@pytest.mark.parametrize(("second", "limits", "decoded"), [("damaged", "{}", [0]), ("png", "{ maxPixels: 23 }", [])])
def test_a_bad_image_fails_before_a_session(tab, second, limits, decoded):
    result, chrome, widths, undisposed = tab.run(
        WATCH_BITMAPS
        + f"""const chrome = scriptChrome(), resolve = resolver();
        const content = [arg.png, arg.{second}].map((value) => inline('image', value, 'image/png'));
        const result = await run(experimental_chrome({{ media: {{ images: {limits}, resolve }} }}),
            input({{ role: 'user', content }}));
        return [result, chrome, bitmaps.map((b) => b.width), resolve.resolved - resolve.disposed]""",
        FILES,
    )
    assert (result["code"], chrome["sessions"], widths, undisposed) == ("INVALID_MEDIA", [], decoded, 0)


def test_a_resolver_that_ignores_its_signal_is_still_disposed(tab):
    seen = tab.run(
        """scriptChrome();
        const stop = new AbortController(), late = resolver();
        const resolve = async (part, { signal }) =>
            { stop.abort(); await until(() => signal.aborted); return late(part) };
        const given = input({ role: 'user', content: [inline('image', arg.png, 'image/png')] });
        const { code } =
            await run(experimental_chrome({ media: { images: {}, resolve } }), given, { signal: stop.signal });
        await until(() => late.disposed);
        return [code, late.disposed]""",
        FILES,
    )
    assert seen == ["PROMPT_API_ABORTED", 1]


def test_audio_to_wav_makes_what_the_transport_takes(tab):
    text, header, refusal = tab.run(
        """scriptChrome(['heard']);
        const blob = await audioToWav(Uint8Array.from(atob(arg), (c) => c.charCodeAt(0)));
        const transport = experimental_chrome({ media: { audio: {}, resolve: () => ({ blob }) } });
        const content = [{ type: 'audio', source: { type: 'file', value: 'clip' } }];
        return [(await run(transport, input({ role: 'user', content }))).text, [...await blob.slice(0, 44).bytes()],
            await audioToWav(new Blob(['no audio'])).catch((error) => error.code)]""",
        encoded(wav(0.5, rate=96000, channels=2, width=3)),
    )
    assert (text, bytes(header), refusal) == ("heard", wav(0.5)[:44], "INVALID_MEDIA")


def test_a_model_continues_or_clones_only_what_a_session_holds(tab):
    result, chrome = tab.run("""
        const chrome = scriptChrome(['a', 'b', 'c', 'd']);
        const model = await loadLanguageModel(undefined, { engine: 'chrome' });
        const system = { role: 'system', content: 'S' }, user = (content) => ({ role: 'user', content });
        const first = await model.generate([system, user('1')], { temperature: 0.5 }).result();
        await model.generate([system, user('1'), ...first.newMessages, user('2')]).result();
        await model.generate([system, user('3')]).result();
        await model.generate([system, user('3'), { role: 'assistant', content: 'edited' }, user('4')]).result();
        await model.unload();
        return [{ ...first, contextSize: model.contextSize }, chrome]""")
    assert (result["text"], result["contextSize"], result["usage"]["inputTokens"]) == ("a", 4096, None)
    assert [warning["option"] for warning in result["warnings"]] == ["temperature"]
    seen = [[message["content"] for message in prompt["history"] + prompt["input"]] for prompt in chrome["prompts"]]
    assert seen == [["S", "1"], ["S", "1", "a", "2"], ["S", "3"], ["S", "3", "edited", "4"]]
    first, second, third, _ = (prompt["session"] for prompt in chrome["prompts"])
    assert first == second != third
    assert (len(chrome["sessions"]) - chrome["clones"], chrome["destroyed"]) == (3, len(chrome["sessions"]))


def test_prepare_reads_the_history_ahead_of_the_question(tab):
    prepared, chrome = tab.run("""
        const chrome = scriptChrome(['a']), model = await loadLanguageModel(experimental_chrome());
        const system = { role: 'system', content: 'S' };
        await model.prepare([system]);
        const prepared = chrome.sessions.at(-1).initialPrompts;
        await model.generate([system, { role: 'user', content: '1' }]).result();
        await model.unload();
        return [prepared, chrome]""")
    assert prepared == [{"role": "system", "content": "S"}]
    assert (len(chrome["sessions"]), chrome["clones"], chrome["destroyed"]) == (3, 1, 3)


def test_stock_chrome_takes_media_tools_and_a_schema_together(tab):
    result, chrome, counts = tab.run(
        """const resolve = resolver();
        let looked = false;
        const otherwise = ({ options: { responseConstraint: schema } }) => {
            if (schema.properties?.answer) return '{"answer":"red"}';
            if (schema.properties?.key) return '{"key":"k"}';
            return JSON.stringify(looked ? schema.enum.find((name) => name !== 'look') : 'look');
        };
        const chrome = scriptChrome([], { tools: false, otherwise });
        const model = await loadLanguageModel(experimental_chrome({ media: { images: {}, resolve } }));
        const look = defineTool({ description: 'Look', inputSchema: object({ key: { type: 'string' } }),
            execute: () => (looked = true) });
        const content = [inline('image', arg.png, 'image/png'), { type: 'text', text: 'Colour?' }];
        const structuredOutput = { schema: object({ answer: { type: 'string' } }) };
        const result =
            await model.generate([{ role: 'user', content }], { tools: { look }, structuredOutput }).result();
        await model.unload();
        return [result, chrome, [resolve.resolved, resolve.disposed]]""",
        FILES,
    )
    assert (result["output"], [call["arguments"] for call in result["toolCalls"]]) == (
        {"answer": "red"},
        [{"key": "k"}],
    )
    assert (counts, chrome["destroyed"]) == ([1, 1], len(chrome["sessions"]))
    assert not any("tools" in session for session in chrome["sessions"])
    assert "bitmap 6x4" in str(chrome["prompts"][-1])


def test_asked_tool_rounds_read_nothing_of_the_history_twice(tab):
    chrome = tab.run("""
        const round = (key) => ['"look"', `{"key":"${key}"}`];
        const chrome = scriptChrome([...round('a'), ...round('b'), '"none"', 'done'], { tools: false });
        const model = await loadLanguageModel(undefined, { engine: 'chrome' });
        const look = { inputSchema: object({ key: { type: 'string' } }), execute: ({ key }) => `found ${key}` };
        await model.generate([{ role: 'user', content: 'Go' }], { tools: { look } }).result();
        chrome.open = chrome.sessions.length - chrome.destroyed;
        await model.unload();
        return chrome""")
    last = chrome["prompts"][-1]
    said = [message["content"] for message in last["history"] if message["role"] == "assistant"]
    assert (said, last["input"][0]["content"]) == (['{"key":"a"}', '{"key":"b"}'], "look returned: found b")
    made = len(chrome["sessions"]) - chrome["clones"]  # one at load, and one for the list of tools
    assert (made, chrome["open"], chrome["destroyed"]) == (2, 2, len(chrome["sessions"]))

"""The engine API from JavaScript, through Python, on a tiny model served with the hub's layout."""

import pytest

from tests.support.tiny_onnx import write_tiny_onnx_with


@pytest.fixture(scope="module")
def module_tab(new_module_tab, files):
    write_tiny_onnx_with("image", files / "hub/org/tiny/resolve/v1")
    tab = new_module_tab(webgpu=True)
    tab.run("""
        const model = { modelId: 'org/tiny', revision: 'v1' };
        window.preset = tabside.definePreset({ ...tabside.smollm2_360m, model, dtype: 'fp32' });
        window.make = (options) => tabside.createEngine({ ...preset, weightsBaseUrl: '/files/hub', ...options });
        window.hello = [{ role: 'user', text: 'Hello' }];
        window.textOf = (events) => events.map((event) => event.text ?? '').join('');
        window.engine = make();
    """)
    return tab


def test_define_preset_gives_back_the_very_preset(tab):
    assert tab.run("return tabside.definePreset(preset) === preset")


def test_an_engine_loads_lazily_generates_and_is_disposed(tab):
    heard, events, after = tab.run("""
        const heard = [];
        const onLoadProgress = ({ phase }) => heard.at(-1) === `load:${phase}` || heard.push(`load:${phase}`);
        const own = make({ onLoadProgress });
        heard.push(own.state);
        own.on('state', (state) => heard.push(state));
        own.on('state', () => heard.push('unsubscribed'))();
        await Promise.all([own.ensureReady(), own.ensureReady()]);
        const events = await Array.fromAsync(own.generate(hello, { maxNewTokens: 4 }));
        await own.dispose();
        const late = await Array.fromAsync(own.generate(hello));
        return [heard, events, [...late, await own.ensureReady().catch((e) => e.code)]];
    """)
    assert heard == ["idle", "loading", "load:fetch", "load:init", "load:warmup", "ready", "load:ready", "disposed"]
    assert [event["kind"] for event in events] == ["token"] * 4 + ["usage"]
    assert events[-1] == {"kind": "usage", "promptTokens": 23, "outputTokens": 4, "decodeMs": events[-1]["decodeMs"]}
    assert (after[0]["kind"], after[0]["recoverable"], after[1]) == ("error", False, "MODEL_UNLOADED")


def test_stop_strings_aborts_and_breaks_stop_the_model(tab):
    whole, stopped, aborted = tab.run("""
        const whole = textOf(await Array.fromAsync(engine.generate(hello, { maxNewTokens: 12 })));
        for await (const _ of engine.generate(hello, { maxNewTokens: 4000 })) break;
        const stopped = textOf(await Array.fromAsync(engine.generate(hello, { stop: [whole.slice(5, 9)] })));
        const stop = new AbortController();
        let last;
        for await (last of engine.generate(hello, { maxNewTokens: 4000, signal: stop.signal })) stop.abort();
        return [whole, stopped, last];
    """)
    assert stopped == whole[: whole.index(whole[5:9])]
    assert aborted["outputTokens"] < 2000


def test_an_image_is_read_from_a_blob_or_a_buffer(tab):
    plain, blob, buffer, damaged = tab.run("""
        const canvas = new OffscreenCanvas(8, 8);
        canvas.getContext('2d').fillRect(0, 0, 4, 4);
        const image = await canvas.convertToBlob();
        const ask = async (...media) =>
          (await Array.fromAsync(engine.generate([{ ...hello[0], media }], { maxNewTokens: 1 }))).at(-1);
        const part = (data) => ({ kind: 'image', mimeType: 'image/png', data });
        const inputs = [image, await image.arrayBuffer(), new Blob(['no'])];
        return Promise.all([ask(), ...inputs.map((data) => ask(part(data)))]);
    """)
    assert blob["promptTokens"] == buffer["promptTokens"] == plain["promptTokens"] + 4
    assert (damaged["code"], damaged["recoverable"]) == ("INVALID_MEDIA", True)


def test_a_chat_template_on_the_page_writes_the_prompt(tab):
    usage = tab.run("""
        const own = make({ chatTemplate: ([{ text }]) => `<|im_start|>${text}` });
        return (await Array.fromAsync(own.generate(hello, { maxNewTokens: 1 })).finally(own.dispose)).at(-1);
    """)
    assert usage["promptTokens"] == 1 + len("Hello")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"minGpuMemoryMb": 1}, "PLATFORM_UNSUPPORTED"),
        ({"minGpuMemoryMb": 1e6, "backend": "webgpu"}, "PLATFORM_UNSUPPORTED"),
        ({"weightsBaseUrl": "/files/nowhere"}, "DOWNLOAD_FAILED"),
        ({"weightsUrl": "/"}, "UNKNOWN_OPTION"),
    ],
)
def test_a_load_that_cannot_work_fails_before_fetching(tab, options, code):
    outcome = tab.run(
        """
        const phases = [], own = make({ ...arg, onLoadProgress: ({ phase }) => phases.push(phase) });
        return [await own.ensureReady().catch((error) => error.code), own.state, phases];""",
        options,
    )
    assert outcome == [code, "error", []]


def test_the_memory_check_passes_where_there_is_enough(tab):
    script = """
        const own = make({ backend: 'webgpu', minGpuMemoryMb: 1, dtype: 'q4' });
        return own.ensureReady().catch((error) => error.message);"""
    assert "_q4.onnx" in tab.run(script)  # It went on to fetch weights, which this folder lacks.


def test_the_parsers_take_any_stream_and_keep_the_last_event_last(tab):
    events, same = tab.run("""
        const usage = { kind: 'usage', promptTokens: 1, outputTokens: 2, decodeMs: 3 };
        async function* source() {
          const texts = ['<thi', 'nk>why</think><tool_call>{"name":"f","arguments":{"a_b":null}}</tool_', 'call><t'];
          for (const text of texts) yield { kind: 'token', text };
          yield usage;
        }
        const parsed = tabside.parseToolCalls(tabside.splitThinking(source()), { generateId: () => 'id' });
        const events = await Array.fromAsync(parsed);
        return [events.slice(0, -1), events.at(-1) === usage];
    """)
    assert same
    assert events == [
        {"kind": "thinking", "text": "why"},
        {"kind": "tool_call", "id": "id", "name": "f", "args": {"a_b": None}},
        {"kind": "token", "text": "<t"},
    ]


def test_a_model_client_has_its_own_events(tab):
    name, events, refusal = tab.run("""
        const client = tabside.createEngineModelClient(engine);
        const request = { messages: hello, tools: [], toolUseEnabled: false };
        return [client.id, await Array.fromAsync(client.chat(request)), await Array.fromAsync(client.chat({}))];
    """)
    assert (name, {event["kind"] for event in events[:-1]}) == ("local:org/tiny", {"text"})
    assert events[-1] == {"kind": "usage", "usage": {"promptTokens": 23, "outputTokens": 512}}
    assert [event["code"] for event in refusal] == ["INVALID_OPTION"]

"""Faults in the built package. conformance/test_soak.py has the same sweeps and leak checks at full size."""

import pytest

from tests.support.sweep import (
    CASES,
    RANDOM_CANCELS,
    check_level,
    check_sweep,
    growth,
    in_python,
    load_cycles,
    sweep_tab,
)

# The number of moments that are struck. A fault that needs another load costs a second each time.
SAMPLES = {"cancel": 5, "throw": 3, "unload": 1, "killEngine": 1}


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site, tiny_url):
    tab = sweep_tab(new_module_tab(webgpu=True), site, tiny_url)
    tab.run("window.hello = [{ role: 'user', content: 'Hello' }]")
    return tab


def test_runs_with_random_cancels_leave_everything_level(tab):
    check_level(growth(tab, RANDOM_CANCELS, 40, 120))


@pytest.mark.parametrize(("engine", "count"), [("chrome", 10), ("webllm", 2)])
def test_load_and_unload_cycles_leave_everything_level(tab, engine, count):
    check_level(growth(tab, load_cycles(engine), count, count))


@pytest.mark.parametrize(("engine", "fault"), [case for case in CASES if case[1] in SAMPLES])
def test_a_fault_on_each_bridge(tab, engine, fault):
    check_sweep(tab, engine, fault, SAMPLES[fault])


def test_a_killed_python_frees_what_it_held(tab):
    check_sweep(tab, "chrome", "killPython", 1)


@pytest.mark.parametrize("phase", ["init", "ready"])
def test_a_progress_listener_that_throws_ends_the_load_and_leaves_no_worker(tab, tiny_url, phase):
    script = """
        await preload();
        const [before, thrown] = [workers.size, new Error('Mine.')];
        const onProgress = ({ phase }) => { if (phase === arg.phase) throw thrown; };
        const error = await loadLanguageModel(arg.url, { onProgress }).catch((error) => error);
        await until(() => workers.size === before);
        return [error.code, error.cause === thrown]"""
    assert tab.run(script, {"url": tiny_url, "phase": phase}) == ["CALLBACK_FAILED", True]


def test_anything_can_be_thrown_by_a_tool(tab):
    messages = tab.run("""
        const messages = [];
        for (const thrown of [7, null, { message: 'Plain.' }, Object.create(null)]) {
          const model = await testing.scriptedModel([{ toolCalls: [{ name: 'f' }] }, 'Sorry.']);
          const execute = () => { throw thrown; };
          const { newMessages } = await model.generate(hello, { tools: { f: { execute } } }).result();
          messages.push(newMessages[1].error.message);
          await model.unload();
        }
        return messages""")
    assert messages == ["7", "null", "Plain.", "An object with no message was thrown."]


def test_a_cancelled_tool_that_never_returns_is_not_taken_for_the_caller_of_later_runs(tab):
    """A call that may have come from a tool is given half a minute, which here passes at once."""
    end = tab.run("""
        const model = await testing.scriptedModel([{ toolCalls: [{ name: 'f' }] }, 'Later.']);
        let told;
        const execute = (_, { signal }) => new Promise(() => { told = signal; first.cancel(); });
        const first = model.generate(hello, { tools: { f: { execute } } });
        await first.finished;
        await until(() => told.aborted);
        const { setTimeout: real } = window;
        window.setTimeout = (callback) => real(callback);
        const second = model.generate(hello);
        window.setTimeout = real;
        return (await second.result().finally(() => model.unload())).stopReason""")
    assert end == "complete"


@pytest.mark.parametrize("fatal", ["os.abort()", "json.loads('[' * 200_000)"])
def test_a_fatal_error_in_python_rejects_every_call_and_frees_what_arrives_later(tab, fatal):
    tab.run("""
        window.model = await subjects.scripted.load();
        window.slow = { ...Promise.withResolvers(), disposed: 0 };
        const asked = Promise.withResolvers();
        const photo = [{ role: 'user', content: [{ type: 'image', source: { type: 'url', value: 'a' } }] }];
        const media = { images: {}, resolve: () => asked.resolve() ?? slow.promise };
        window.calls = Promise.allSettled([model.generate(photo, { media }).result(), model.countInputTokens(hello)]);
        await asked.promise""")
    in_python(tab, f"import asyncio, json, os; asyncio.get_event_loop().call_later(0.05, lambda: {fatal}); None")
    seen = tab.run("""
        const codes = (await calls).map(({ reason }) => reason.code);
        slow.resolve({ blob: new Blob(), dispose: () => slow.disposed++ });
        await until(() => slow.disposed);
        return [codes, workers.size, (await start(await subjects.scripted.load(), {}).outcome).output]""")
    assert seen == [["WORKER_CRASHED"] * 2, 0, {"n": 7}]
    tab.errors.clear()  # the browser also reports the worker's own error


def test_a_call_that_is_aborted_from_the_start_never_reaches_the_engine(tab):
    seen = tab.run("""
        const model = await testing.scriptedModel(() => 'Hi'), ends = new Set();
        for (let run = 0; run < 20; run++) {
          ends.add((await model.generate(hello, { signal: AbortSignal.abort() }).result()).stopReason);
        }
        return [[...ends], await model.requests().finally(() => model.unload())]""")
    assert seen == [["cancelled"], []]


def test_an_engine_that_throws_a_bare_number_gives_a_coded_error(tab):
    code, message = tab.run("""
        const engine = { interruptGenerate() {}, chat: { completions: { create() { throw 5248; } } } };
        const model = await loadLanguageModel(experimental_webllm({ engine }));
        const error = await model.generate(hello).result().catch((error) => error);
        await model.unload();
        return [error.code, error.message]""")
    assert code.endswith("ENGINE_ERROR")
    assert "5248" in message

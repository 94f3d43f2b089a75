"""The Python worker's life: every call settles when it dies or never starts, and the next load works."""

import pytest

ANSWER = "(await (await testing.scriptedModel(['ok'])).generate([{role: 'user', content: 'Hi'}]).result()).text"


def test_a_failed_start_rejects_and_the_next_one_works(new_tab):
    seen = new_tab().run(f"""
        const codes = [];
        for (const settings of [{{assetsUrl: '/nowhere'}}, {{assetsUrl: '/dist', startTimeoutMs: 1}}]) {{
          tabside.configure(settings);
          const calls = await Promise.allSettled([tabside.preload(), testing.scriptedModel([])]);
          codes.push(...calls.map(call => call.reason.code));
        }}
        tabside.configure({{startTimeoutMs: undefined}});
        return [codes, {ANSWER}];
    """)
    assert seen == [["WORKER_START_FAILED"] * 4, "ok"]


@pytest.mark.parametrize("death", ["setTimeout(() => { throw new Error('boom'); })", "setTimeout(() => close())"])
def test_a_dead_worker_rejects_every_waiting_call_and_the_next_load_works(new_tab, death):
    tab = new_tab()
    tab.run("""
        window.model = await testing.scriptedModel([{hang: true}]);
        window.calls = Promise.allSettled([1, 2].map(() => model.generate([{role: 'user', content: 'Hi'}]).result()));
    """)
    assert tab.run("return typeof loadPyodide + typeof pyodide") == "undefinedundefined"
    tab.page.workers[0].evaluate(death)
    seen = tab.run(f"""
        const codes = (await calls).map(call => call.reason.code);
        await model.unload();
        return [codes, {ANSWER}];
    """)
    assert seen == [["WORKER_CRASHED"] * 2, "ok"]

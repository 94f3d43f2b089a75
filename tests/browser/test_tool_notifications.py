"""The six tool notifications, as a page's callbacks get them."""


def test_each_listener_hears_its_own_calls(tab):
    heard = tab.run("""
        const toolCalls = ['works', 'fails', 'missing'].map((name) => ({ name }));
        const model = await testing.scriptedModel([{ toolCalls }, { toolCalls: [{ name: 'hangs' }] }]);
        const tools = {
          works: { execute: () => 1 },
          fails: { execute: () => Promise.reject(new Error('no')) },
          hangs: { execute: () => new Promise(() => generation.cancel()) },
        };
        const heard = {}, listeners = {};
        for (const kind of ['Call', 'Start', 'Result', 'Error', 'Cancel', 'ValidationError']) {
          listeners[`onTool${kind}`] = (event) => (heard[kind] ??= []).push((event.call ?? event.request).name);
        }
        const generation = model.generate([{ role: 'user', content: 'Hello' }], { tools, ...listeners });
        await generation.finished;
        return heard;
    """)
    assert heard == {
        "Call": ["works", "fails", "hangs"],
        "Start": ["works", "fails", "hangs"],
        "Result": ["works"],
        "Error": ["fails"],
        "Cancel": ["hangs"],
        "ValidationError": ["missing"],
    }

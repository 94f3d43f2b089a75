"""`model.transport()`, and a model over a transport that is not tabside's."""

import pytest

from tests.support.media_files import encoded, image
from tests.support.scripted_engines import prepare


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(), site)
    tab.run("""
        window.hi = [{ role: 'user', content: 'hi' }];
        window.foreign = (reply) => {
            const transport = { name: 'foreign', inputs: [], disposed: 0 };
            transport.send = async ({ input }) => {
                transport.inputs.push(input);
                return { events: steps(reply), dispose: () => void transport.disposed++ };
            };
            return transport;
        };
        window.said = (delta) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta });""")
    return tab


def test_reasoning_text_and_calls_pass_the_verifier(tab):
    result, requests = tab.run("""
        const reply = { reasoning: 'Hm.', text: 'Looking.', toolCalls: [{ name: 'a', arguments: { x: 1 } }] };
        const model = await testing.scriptedModel([reply]), tools = [tool('a', { x: { type: 'number' } })];
        const result = await run(model.transport({ temperature: 0.5 }), input('hi', { tools, runId: 'r' }));
        return [result, await model.requests()]""")
    assert (result["reasoning"], result["text"], requests[0]["sampling"]) == ("Hm.", "Looking.", {"temperature": 0.5})
    assert result["calls"] == [{"id": "r:call:1", "name": "a", "arguments": {"x": 1}}]


def test_a_replacement_follows_a_stop_at_once_and_unloading_ends_a_run(tab):
    codes = tab.run("""
        const hang = { text: 'a', hang: true }, model = await testing.scriptedModel([hang, 'fine', hang]);
        const transport = model.transport(), stop = new AbortController();
        const once = (act) => ({ delta }) => delta && act();
        return [
            await run(transport, input('1'), { signal: stop.signal, onEvent: once(() => stop.abort()) }),
            await run(transport, input('2')),
            await run(transport, input('3'), { onEvent: once(() => model.unload()) }),
            await run(transport, input('4')),
        ].map((result) => result.code)""")
    assert codes == ["PROMPT_API_ABORTED", None, "PROMPT_API_ABORTED", "MODEL_UNLOADED"]


def test_a_foreign_transport_gets_media_and_the_schema_where_hashbrown_puts_it(tab):
    picture = encoded(image())
    result, transport = tab.run(
        """const transport = foreign([said('{"n":'), said('1}'), { type: 'RUN_FINISHED' }]);
        const model = await loadLanguageModel(() => transport), schema = object({ n: { type: 'number' } });
        const options = { media: { images: {}, resolve: resolver() }, structuredOutput: { schema } };
        const content = [inline('image', arg, 'image/png')];
        const result = await model.generate([{ role: 'user', content }], options).result();
        return [result, { ...transport, send: null }]""",
        picture,
    )
    [given] = transport["inputs"]
    assert (result["output"], transport["disposed"]) == ({"n": 1}, 1)
    assert given["messages"][-1]["content"][0]["source"] == {"type": "data", "value": picture, "mimeType": "image/png"}
    assert given["forwardedProps"]["hashbrown"]["responseSchema"]["required"] == ["n"]


def test_a_foreign_transport_that_ignores_its_signal_is_disposed(tab):
    result, disposed = tab.run("""
        const transport = foreign([said('so far'), gate()]), stop = new AbortController();
        const model = await loadLanguageModel(transport);
        const result = await model.generate(hi, { signal: stop.signal, onText: () => stop.abort() }).result();
        await until(() => transport.disposed);
        return [result, transport.disposed]""")
    assert (result["stopReason"], result["text"], disposed) == ("cancelled", "so far", 1)


def test_a_foreign_error_keeps_its_code_and_load_options_are_refused(tab):
    codes = tab.run("""
        const transport = foreign([Object.assign(new Error('no'), { code: 'FEATURE_UNSUPPORTED' })]);
        const model = await loadLanguageModel(transport);
        const attempts = [model.generate(hi).result(), loadLanguageModel(transport, { dtype: 'q4' })];
        return Promise.all(attempts.map((attempt) => attempt.catch((error) => error.code)))""")
    assert codes == ["FEATURE_UNSUPPORTED", "UNKNOWN_OPTION"]

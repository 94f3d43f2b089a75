"""Inline base64 stays on the page, and nothing that a user sees shows it."""

from base64 import b64encode

import pytest

from tests.support.media_files import image

PNG = b64encode(image(size=(100, 100), compress_level=0)).decode()
SETUP = """
const part = { type: 'image', source: { type: 'data', value: arg.value, mimeType: 'image/png' } };
const content = [part, { type: 'text', text: 'Look' }], messages = [{ id: 'm', role: 'user', content }];
const whole = [], check = (given) => whole.push(JSON.stringify(given) === JSON.stringify(part));
const resolve = (given) => (check(given), { blob: new Blob([Uint8Array.fromBase64(given.source.value)]) });
const media = { images: arg.limits, resolve };
const model = await testing.scriptedModel(['Seen'], { capabilities: ['image'] });
const { postMessage } = Worker.prototype;
let sent = 0;
Worker.prototype.postMessage = function (frame) { sent += frame[0].length; postMessage.call(this, frame); };
try { RUN; return [whole, sent]; } finally { Worker.prototype.postMessage = postMessage; }
"""
RUNS = {
    "generate": """const stopWhen = (context) => (check(context.messages[0].content[0]), false);
        await model.generate(messages, { media, stopWhen }).result()""",
    "chat": """const chat = tabside.createChat({ model, media });
        await chat.send(content);
        await chat.restore(chat.save());
        check(chat.state.messages[0].content[0]);
        await chat.dispose()""",
    "transport": """const input = { threadId: 't', runId: 'r', messages };
        await Array.fromAsync((await model.transport({ media }).send({ input })).events)""",
}


@pytest.mark.parametrize("name", RUNS)
def test_the_body_never_crosses_and_comes_back_whole(tab, name):
    whole, sent = tab.run(SETUP.replace("RUN", RUNS[name]), {"value": PNG, "limits": {}})
    assert set(whole) == {True}
    assert sent < len(PNG) / 4


@pytest.mark.parametrize(
    ("value", "limits", "problem"),
    [
        (PNG, {"maxBytes": 20_000}, "over the limit of 20,000"),
        (PNG[:-1], {}, "padded base64"),
        (f"{PNG[:5000]}\n{PNG[5001:]}", {}, "padded base64"),
        (f"{PNG[:-4]}AB==", {}, "padded base64"),
    ],
    ids=["large", "cut", "line break", "stray bits"],
)
def test_a_long_value_is_refused_before_the_resolver_sees_it(tab, value, limits, problem):
    run = "return [await model.generate(messages, { media }).result().catch((error) => error.message), whole]"
    message, resolved = tab.run(SETUP.replace("RUN", run), {"value": value, "limits": limits})
    assert problem in message
    assert not resolved

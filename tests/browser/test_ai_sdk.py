"""`tabside/ai-sdk` under the real `ai` library, on the scripted model."""

import base64

import pytest

from tests.support.media_files import image
from tests.support.tab import ScriptError

SETUP = """
import * as ai from 'ai';
import { languageModel } from 'tabside/ai-sdk';
import { z } from 'zod';
Object.assign(window, { ai, z, languageModel, AI_SDK_LOG_WARNINGS: false });
window.start = async (script, options, settings) => {
  window.own = await testing.scriptedModel(script, options);
  window.ran = [];
  const execute = ({ city }) => (ran.push(city), { celsius: 18 });
  window.tools = { weather: ai.tool({ inputSchema: z.object({ city: z.string() }), execute }) };
  return languageModel(own, settings);
};
"""
CALL = {"toolCalls": [{"name": "weather", "arguments": {"city": "Oslo"}}]}


@pytest.fixture(scope="module", autouse=True)
def sdk(module_tab, site):
    module_tab.run("await import(arg)", site.bundle(SETUP))


def test_streams_reasoning_and_text_apart(tab):
    parts, reason = tab.run("""
        const model = await start([{ reasoning: 'Hm.', text: ['Par', 'is'] }]);
        const result = ai.streamText({ model, prompt: 'Capital?' });
        const parts = (await Array.fromAsync(result.fullStream)).map(({ type, text }) => text ?? type);
        return [parts, await result.finishReason];
    """)
    assert parts[2:-2] == ["reasoning-start", "Hm.", "reasoning-end", "text-start", "Par", "is", "text-end"]
    assert reason == "stop"


def test_settings_and_history_reach_the_engine_and_usage_comes_back(tab):
    text, usage, requests, counted = tab.run("""
        const model = await start(['One. STOP Two.'], {}, { temperature: 1, minP: 0.25 });
        const messages = [
          { role: 'user', content: 'A' }, { role: 'assistant', content: 'B' }, { role: 'user', content: 'C' }];
        const { text, usage } = await ai.generateText({
          model, instructions: 'S', messages, temperature: 0.5, seed: 7, stopSequences: ['STOP'], maxOutputTokens: 50,
          providerOptions: { tabside: { repetitionPenalty: 1.5 } } });
        const counted = await own.countInputTokens([{ role: 'system', content: 'S' }, ...messages]);
        return [text, usage, await own.requests(), counted];
    """)
    (request,) = requests
    assert text == "One. "
    assert [message["content"] for message in request["messages"]] == ["S", "A", "B", "C"]
    assert request["sampling"] == {"temperature": 0.5, "minP": 0.25, "seed": 7, "repetitionPenalty": 1.5}
    assert request["maxTokens"] == 50
    assert usage["inputTokens"] == counted
    assert usage["outputTokens"] > 0


@pytest.mark.parametrize("verb", ["generateText", "streamText"])
def test_the_sdk_runs_the_tool_loop(tab, verb):
    text, reasons, ran, requests = tab.run(
        """
        const model = await start([arg[1], 'It is 18.']);
        const result = await ai[arg[0]]({ model, tools, prompt: 'Oslo?', stopWhen: ai.stepCountIs(3) });
        return [await result.text, (await result.steps).map((step) => step.finishReason), ran, await own.requests()];
        """,
        [verb, CALL],
    )
    assert (text, reasons, ran) == ("It is 18.", ["tool-calls", "stop"], ["Oslo"])
    assert "18" in requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        ({"name": "weather", "arguments": {"city": 5}}, "AI_InvalidToolInputError"),
        ({"name": "weather", "arguments": '{"city": "Os'}, "AI_InvalidToolInputError"),
        ({"name": "launch"}, "AI_NoSuchToolError"),
    ],
)
def test_a_bad_call_is_the_sdks_to_refuse_and_the_loop_goes_on(tab, call, problem):
    name, text, ran, last = tab.run(
        """
        const model = await start([{ toolCalls: [arg] }, 'Sorry.']);
        const { steps, text } = await ai.generateText({ model, tools, prompt: 'Oslo?', stopWhen: ai.stepCountIs(3) });
        return [steps[0].toolCalls[0].error.name, text, ran, (await own.requests())[1].messages.at(-1)];
        """,
        call,
    )
    assert (name, text, ran, last["isError"]) == (problem, "Sorry.", [], True)


@pytest.mark.parametrize("choice", ["required", {"type": "tool", "toolName": "weather"}])
def test_a_forced_call_must_be_made(tab, choice):
    script = (
        "await ai.generateText({ model: await start([arg[0]]), tools, prompt: 'Hi', toolChoice: arg[1] }); return ran"
    )
    assert tab.run(script, [CALL, choice]) == ["Oslo"]
    with pytest.raises(ScriptError) as caught:
        tab.run(script, ["No.", choice])
    assert caught.value.code == "TOOL_PHASE_VIOLATION"


def test_a_phase_selector_sees_the_sdks_results(tab):
    seen, text = tab.run(
        """
        const seen = [];
        const toolPhase = ({ completedCalls }) => {
          seen.push(completedCalls.map((call) => call.name));
          return completedCalls.length ? { type: 'finalize' } : { type: 'tool', name: 'weather' };
        };
        const model = await start([arg, 'Mild.'], {}, { toolPhase });
        return [seen, (await ai.generateText({ model, tools, prompt: 'Oslo?', stopWhen: ai.stepCountIs(3) })).text];
        """,
        CALL,
    )
    assert (seen, text) == ([[], ["weather"]], "Mild.")


OUTPUT = "output: ai.Output.object({ schema: z.object({ name: z.string(), age: z.number() }) })"


def test_an_object_fills_in(tab):
    partials, output = tab.run(f"""
        const model = await start(['{{"name":"Ada Lovelace","age":36}}']);
        const result = ai.streamText({{ model, prompt: 'Who?', {OUTPUT} }});
        return [await Array.fromAsync(result.partialOutputStream), await result.output];
    """)
    assert output == partials[-1] == {"name": "Ada Lovelace", "age": 36}
    assert len(partials) > 2


@pytest.mark.parametrize(
    ("answer", "cap", "reason"), [('{"name":1,"age":2}', 50, "stop"), ('{"name":"Ada Lovelace","age":36}', 3, "length")]
)
def test_a_wrong_or_cut_object_fails_in_the_sdks_terms(tab, answer, cap, reason):
    name, finish = tab.run(
        f"""
        const model = await start([arg[0]]);
        const result = ai.streamText({{ model, prompt: 'Who?', maxOutputTokens: arg[1], {OUTPUT} }});
        return [await result.output.catch((error) => error.name), await result.finishReason];
        """,
        [answer, cap],
    )
    assert (name, finish) == ("AI_NoObjectGeneratedError", reason)


def test_a_full_context_is_a_length_finish(tab):
    assert tab.run("""
        const model = await start(['Hi'], { contextSize: 8 });
        const result = await ai.generateText({ model, prompt: 'word '.repeat(50) });
        return [result.finishReason, result.rawFinishReason];
    """) == ["length", "contextLimit"]


def test_a_setting_that_the_engine_lacks_is_a_warning_of_the_step(tab):
    warnings = tab.run("""
        const model = await start(['Hi'], { sampling: ['temperature'] });
        return await ai.streamText({ model, prompt: 'Hi', temperature: 0, topK: 3 }).warnings;
    """)
    assert [(warning["type"], warning["feature"]) for warning in warnings] == [("unsupported", "topK")]


def test_abort_ends_either_call_and_frees_the_model(tab):
    assert tab.run("""
        let stop = new AbortController();
        const replies = [{ text: 'One', hang: true }, { hang: true }, 'Again.'];
        const model = await start(() => (replies.length === 2 && stop.abort(), replies.shift()));
        let last;
        for await (last of ai.streamText({ model, prompt: 'Go', abortSignal: stop.signal }).fullStream) {
          if (last.type === 'text-delta') stop.abort();
        }
        stop = new AbortController();
        const error = await ai.generateText({ model, prompt: 'Go', abortSignal: stop.signal }).catch((error) => error);
        return [last.type, error.name, (await ai.generateText({ model, prompt: 'Go' })).text];
    """) == ["abort", "AbortError", "Again."]


def test_cancelling_the_stream_frees_the_model(tab):
    assert tab.run("""
        const model = await start([{ text: 'One', hang: true }, 'Again.']);
        const prompt = [{ role: 'user', content: [{ type: 'text', text: 'Go' }] }];
        const { stream } = await model.doStream({ prompt });
        for await (const { type } of stream) if (type === 'text-delta') break;
        return (await ai.generateText({ model, prompt: 'Go' })).text;
    """) == "Again."  # fmt: skip


def test_an_engine_failure_keeps_its_code_and_the_text_before_it(tab):
    assert tab.run("""
        const codes = [];
        const model = await start([{ text: 'Half', error: 'Out of memory' }]);
        const { textStream } = ai.streamText({ model, prompt: 'Go', onError: ({ error }) => codes.push(error.code) });
        return [await Array.fromAsync(textStream), codes];
    """) == [["Half"], ["ENGINE_ERROR"]]


SEND_FILE = """
    const model = await start(['Seen.'], { capabilities: arg.capabilities });
    const content = [{ type: 'file', mediaType: arg.mediaType, data: arg.data }, { type: 'text', text: 'What?' }];
    await ai.generateText({ model, messages: [{ role: 'user', content }] });
    return (await own.requests())[0].messages[0].content;
"""


def file(content, media_type, capabilities=("image",)):
    return {"data": base64.b64encode(content).decode(), "mediaType": media_type, "capabilities": list(capabilities)}


def test_files_become_media_or_text(tab):
    assert [part["type"] for part in tab.run(SEND_FILE, file(image(), "image/png"))] == ["image", "text"]
    assert tab.run(SEND_FILE, file("\ufeffCafé. ".encode(), "text/plain")) == "Café. What?"


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (file(image(), "image/png", ()), "FEATURE_UNSUPPORTED"),
        (file(b"%PDF-1.7", "application/pdf"), "FEATURE_UNSUPPORTED"),
        (file(b"Caf\xe9", "text/plain"), "INVALID_MEDIA"),
    ],
)
def test_a_file_that_cannot_be_served_is_an_error(tab, given, code):
    with pytest.raises(ScriptError) as caught:
        tab.run(SEND_FILE, given)
    assert caught.value.code == code

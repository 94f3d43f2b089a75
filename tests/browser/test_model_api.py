"""The JavaScript edge of the model API, on the scripted model. tests/core has the rules behind it."""

import pytest

from tests.support.tab import ScriptError

HELLO = "[{role: 'user', content: 'Hello'}]"


@pytest.fixture(scope="module")
def zod_url(site):
    return site.bundle("export { z } from 'zod';")


def test_a_generation_streams_to_callbacks_and_iterators(tab):
    seen = tab.run(f"""
        const model = await testing.scriptedModel([{{reasoning: 'hmm', text: 'Hello there'}}]);
        const history = Object.freeze({HELLO}), heard = [];
        const generation = model.generate(history, {{onText: t => heard.push(t), onReasoning: t => heard.push(t)}});
        const events = (await Array.fromAsync(generation)).map(event => event.type);
        return {{heard, events, finished: await generation.finished, result: await generation.result()}};
    """)
    assert seen["heard"] == ["hmm", "Hell", "o th", "ere"]
    assert seen["events"] == ["roundStart", "reasoning", "text", "text", "text"]
    result = seen["result"]
    assert (result["text"], result["stopReason"], "output" in result) == ("Hello there", "complete", False)
    assert result["usage"] == {"inputTokens": 2, "outputTokens": 5, "cachedInputTokens": 0}
    assert result["newMessages"][0]["createdAt"].endswith("Z")


@pytest.mark.parametrize(
    "stop",
    [
        "for await (const event of generation) if (event.type === 'text') break;",
        "await heard; generation.cancel();",
        "await heard; controller.abort();",
        "await heard; await model.unload();",
    ],
)
def test_each_way_to_stop_keeps_the_partial_work(tab, stop):
    result = tab.run(f"""
        const model = await testing.scriptedModel([{{text: 'Hi', hang: true}}]);
        const controller = new AbortController(), {{promise: heard, resolve: onText}} = Promise.withResolvers();
        const generation = model.generate({HELLO}, {{signal: controller.signal, onText}});
        {stop}
        return generation.result();
    """)
    assert (result["stopReason"], result["text"]) == ("cancelled", "Hi")


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        (f"{HELLO}, {{maxTokens: 1}}", "UNKNOWN_OPTION", "Did you mean 'maxTokensPerRound'"),
        (f"{HELLO}, {{top_p: 1}}", "UNKNOWN_OPTION", "top_p"),
        (f"{HELLO}, {{onTxt() {{}}}}", "UNKNOWN_OPTION", "onTxt"),
        (f"{HELLO}, {{topP: 2}}", "INVALID_OPTION", "topP"),
        (f"{HELLO}, {{temperature: NaN}}", "INVALID_VALUE", "temperature"),
        (f"{HELLO}, {{tools: []}}", "INVALID_OPTION", "tools"),
        (f"{HELLO}, {{tools: {{f: {{schema: {{}}}}}}}}", "UNKNOWN_OPTION", "tools.f.schema"),
        (f"{HELLO}, {{structuredOutput: {{type: 'object'}}}}", "UNKNOWN_OPTION", "structuredOutput.type"),
        (f"{HELLO}, {{structuredOutput: {{schema: {{$ref: 'https://example.com/s'}}}}}}", "INVALID_SCHEMA", "example"),
        (f"{HELLO}, {{components: [class {{}}]}}", "INVALID_COMPONENT", "exposeComponent"),
        (f"{HELLO}, null", "INVALID_OPTION", "object"),
        ("'Hello'", "INVALID_MESSAGE", "list"),
        ("[{role: 'tool'}]", "INVALID_MESSAGE", "callId"),
        ("(list => (list.push(list), list))([])", "LIMIT_EXCEEDED", "itself"),
    ],
)
def test_bad_input_is_refused_by_its_javascript_name(tab, arguments, code, named):
    with pytest.raises(ScriptError) as raised:
        tab.run(f"await (await testing.scriptedModel([])).generate({arguments}).result()")
    assert raised.value.code == code
    assert named in raised.value.message


def test_failures_carry_the_partial_result_and_the_users_own_error(tab):
    seen = tab.run(f"""
        const mine = new RangeError('mine'), fail = () => {{ throw mine; }};
        const outcomes = [];
        for (const options of [{{onText: fail}}, {{stopWhen: fail, tools: {{f: {{execute() {{}}}}}}}},
                               {{toolErrorBehavior: 'stop', tools: {{f: {{execute: fail}}}}}}]) {{
          const model = await testing.scriptedModel([{{text: 'Hi', toolCalls: [{{name: 'f'}}]}}]);
          const error = await model.generate({HELLO}, {{tools: {{f: {{}}}}, ...options}}).result().catch(e => e);
          outcomes.push([error.code, error instanceof tabside.GenerationError, error instanceof tabside.TabsideError,
                         error.cause === mine, error.partialResult.text]);
        }}
        return outcomes;
    """)
    assert seen == [[code, True, True, True, "Hi"] for code in ("CALLBACK_FAILED", "CALLBACK_FAILED", "TOOL_FAILED")]


def test_zod_validates_and_converts_arguments_and_output(tab, zod_url):
    seen = tab.run(
        f"""
        const {{z}} = await import(arg);
        const day = z.object({{day: z.string().refine(s => s !== 'never', 'pick a day').transform(s => new Date(s))}});
        const call = day => ({{name: 'year', arguments: {{day}}}});
        const toolCalls = [call('never'), call('2020-06-01')];
        const model = await testing.scriptedModel([{{toolCalls}}, '', '{{"day": "1999-06-01"}}']);
        const year = tabside.defineTool({{inputSchema: day, execute: ({{day}}) => day.getFullYear()}});
        const years = [];
        const result = await model.generate({HELLO}, {{
          tools: {{year}}, structuredOutput: {{schema: day}},
          onToolCall: ({{call}}) => years.push(call.arguments.day.getFullYear()),
        }}).result();
        years.push(result.toolCalls[0].arguments.day.getFullYear(), result.output.day.getFullYear());
        return [result.newMessages.slice(1, 3), years];
        """,
        zod_url,
    )
    (refused, answered), years = seen
    assert (refused["status"], answered["output"], years) == ("invalidArguments", 2020, [2020, 2020, 1999])
    assert "day: pick a day" in refused["error"]["message"]


def test_manual_calls_are_answered_with_tool_result(tab):
    sent = tab.run(f"""
        const model = await testing.scriptedModel([{{toolCalls: [{{name: 'clock'}}]}}, 'Noon']);
        const messages = {HELLO}, tools = {{clock: tabside.defineTool({{}})}};
        const turn = await model.generate(messages, {{tools}}).result();
        messages.push(...turn.newMessages, tabside.toolResult(turn.toolCalls[0], {{local_time: 12, isDst: null}}));
        await model.generate(JSON.parse(JSON.stringify(messages)), {{tools}}).result();
        return [turn.stopReason, (await model.requests())[1].messages.at(-1).content];
    """)
    assert sent == ["toolCalls", '{"local_time": 12, "isDst": null}']


@pytest.mark.parametrize("value", ["new Map()", "({a: NaN})", "[undefined]", "1n", "new Date()"])
def test_a_result_that_json_would_change_fails_the_generation(tab, value):
    with pytest.raises(ScriptError, match="result of f") as raised:
        tab.run(f"""
            const model = await testing.scriptedModel([{{toolCalls: [{{name: 'f'}}]}}]);
            await model.generate({HELLO}, {{tools: {{f: {{execute: () => {value}}}}}}}).result();
        """)
    assert raised.value.code == "INVALID_VALUE"


def test_cancelling_aborts_the_executors_signal(tab):
    seen = tab.run(f"""
        const model = await testing.scriptedModel([{{toolCalls: [{{name: 'f'}}]}}]);
        const {{promise: aborted, resolve}} = Promise.withResolvers(), never = new Promise(() => {{}});
        const execute = (_, {{signal}}) => {{ signal.onabort = resolve; generation.cancel(); return never; }};
        const generation = model.generate({HELLO}, {{tools: {{f: {{execute}}}}}});
        await aborted;
        return (await generation.result()).newMessages.at(-1).status;
    """)
    assert seen == "outcomeUnknown"


def test_a_tool_cannot_use_its_own_model_but_other_callers_queue(tab):
    seen = tab.run(f"""
        const model = await testing.scriptedModel([{{toolCalls: [{{name: 'f'}}]}}, 'first', 'second']);
        const started = Promise.withResolvers(), queued = Promise.withResolvers();
        const execute = async () => {{
          started.resolve();
          await queued.promise;
          await model.generate({HELLO}).result();
        }};
        let code;
        const first = model.generate({HELLO}, {{tools: {{f: {{execute}}}}, onToolError: e => code = e.error.code}});
        await started.promise;
        const second = model.generate({HELLO});
        queued.resolve();
        return [(await first.result()).text, (await second.result()).text, code];
    """)
    assert seen == ["first", "second", "MODEL_BUSY"]


def test_partial_values_share_unchanged_subtrees_and_cannot_pollute(tab):
    seen = tab.run(f"""
        const text = '{{"a": {{"b": [1]}}, "__proto__": {{"bad": 1}}, "c": "a long string"}}';
        const model = await testing.scriptedModel([text]);
        const values = [];
        await model.generate({HELLO}, {{structuredOutput: {{schema: true}}, onPartial: v => values.push(v)}}).result();
        const late = values.filter(value => 'c' in value), last = late.at(-1);
        return [late.length > 2, late.every(value => value.a === last.a), late[0].c === last.c,
                'bad' in last, JSON.stringify(last)];
    """)
    assert seen == [True, True, False, False, '{"a":{"b":[1]},"__proto__":{"bad":1},"c":"a long string"}']


def test_a_phase_snapshot_is_frozen_and_components_nest(tab, zod_url):
    seen = tab.run(
        f"""
        const {{z}} = await import(arg);
        const props = {{text: z.string(), bold: z.boolean().optional()}};
        const line = tabside.exposeComponent(null, {{name: 'Line', props}});
        const panel = tabside.exposeComponent(null, {{name: 'Panel', children: [line], maxChildren: 1}});
        const ui = [{{Panel: {{props: {{}}, children: [{{Line: {{props: {{text: 'x'}}}}}}]}}}}];
        const model = await testing.scriptedModel([{{toolCalls: [{{name: 'f'}}]}}, JSON.stringify({{ui}})]);
        let call;
        const toolPhase = ({{completedCalls}}) =>
          ([call] = completedCalls, call ? {{type: 'finalize'}} : {{type: 'tool', name: 'f'}});
        const tools = {{f: {{execute: () => 'x'}}}};
        const result = await model.generate({HELLO}, {{components: [panel], tools, toolPhase}}).result();
        return [Object.isFrozen(call.arguments), call.result, JSON.stringify(result.output.ui) === JSON.stringify(ui)];
        """,
        zod_url,
    )
    assert seen == [True, {"type": "success", "text": "x"}, True]


def test_a_zod_pattern_keeps_its_flags(tab, zod_url):
    seen = tab.run(
        f"""
        const {{z}} = await import(arg);
        const schema = z.object({{
          one: z.string().regex(/^abc$/i).describe('x').optional(), two: z.string().regex(/^a.b/s).regex(/C$/gi),
          mail: z.email({{pattern: /^[a-z]+@x.org$/i}}), exact: z.string().regex(/^abc$/)}});
        const good = {{one: 'ABC', two: 'a\\nbc', mail: 'A@X.ORG', exact: 'abc'}};
        const model = await testing.scriptedModel([good, {{...good, one: 'ABD'}}].map((one) => JSON.stringify(one)));
        const ask = () => model.generate({HELLO}, {{structuredOutput: {{schema}}}}).result();
        return [(await ask()).output.one, await ask().catch((error) => error.code)];
        """,
        zod_url,
    )
    assert seen == ["ABC", "INVALID_OUTPUT"]

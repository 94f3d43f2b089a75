"""`experimental_chrome_tools`, against a scripted Prompt API."""

import pytest

from tests.support.scripted_engines import prepare


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(), site)
    tab.run("""
        window.tools = [tool('a', { x: { type: ['number', 'null'] } }), tool('b', {}, ''), tool('c')];
        window.schema = object({ n: { type: 'number' } });
        window.call = (callID, name = 'b', args = {}) => ({ callID, name, arguments: args });
        window.finalizing = (options) =>
            experimental_chrome_tools({ schemaFinalization: 'after-tool-planning', ...options });""")
    return tab


def names(prompt):
    return [tool["name"] for tool in prompt["tools"]]


def test_calls_keep_their_ids_and_history_is_replayed_typed(tab):
    result, chrome = tab.run("""
        const chrome = scriptChrome([['Sure.', call('n1', 'a', { x: 1 }), call('n2')]]);
        const history =
            ['go', ...exchange('h1', 'a', { x: null }, '{"v":null}'), ...exchange('h2', 'b', {}, { error: 'down' })];
        return [await run(experimental_chrome_tools(), input(history, { tools })), chrome]""")
    assert result["text"] == "Sure."
    assert result["calls"] == [
        {"id": "n1", "name": "a", "arguments": {"x": 1}},
        {"id": "n2", "name": "b", "arguments": {}},
    ]
    [prompt] = chrome["prompts"]
    assert [message["content"][0]["value"] for message in (prompt["history"] + prompt["input"])[1:]] == [
        {"callID": "h1", "name": "a", "arguments": {"x": "null"}},
        {"callID": "h1", "name": "a", "result": [{"type": "text", "value": '{"v":null}'}]},
        {"callID": "h2", "name": "b", "arguments": {}},
        {"callID": "h2", "name": "b", "errorMessage": "down"},
    ]
    assert [tool["description"] for tool in prompt["tools"]] == ["a", "b", "c"]
    assert chrome["probes"][0] == {
        key: value for key, value in chrome["sessions"][0].items() if key != "initialPrompts"
    }


def test_a_lone_call_without_an_id_gets_a_stable_one(tab):
    first, second = tab.run("""
        scriptChrome([[call('')], [call('')]]);
        const given = input('go', { tools, runId: 'r' });
        return [await run(experimental_chrome_tools(), given), await run(experimental_chrome_tools(), given)]""")
    assert first["calls"] == second["calls"] == [{"id": "r:call:1", "name": "b", "arguments": {}}]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("call(''), call('')", "left out the id"),
        ("call('ok'), call('')", "left out the id"),
        ("call('x'), call('x')", "second call"),
        ("call('h1')", "second call"),
        ("call(7)", "malformed id"),
        ("call(' ')", "malformed id"),
        ("call('ok'), call('x', 'other')", "not declared"),
        ("call('x', 'b', null)", "not valid"),
        ("call('x', 'a', { x: 'text' })", "not valid"),
    ],
)
def test_one_bad_call_voids_the_turn(tab, steps, cause):
    result = tab.run(f"""scriptChrome([[{steps}]]);
        return run(experimental_chrome_tools(), input(['go', ...exchange('h1', 'b', {{}}, 'ok')], {{ tools }}))""")
    assert (result["code"], result["calls"]) == ("FEATURE_UNSUPPORTED", [])
    assert cause in result["message"]


@pytest.mark.parametrize(
    ("setup", "given"),
    [
        ("{ tools: false }", "input('go', { tools })"),
        ("{}", "input('go', { tools, schema })"),
        ("{}", "input('go', { schema, ui: true })"),
        ("{}", "input({ role: 'user', content: [inline('image', 'AAAA', 'image/png')] })"),
        (
            "{}",
            "input(['go', ...exchange('h', 'b', {}, { content: [inline('image', 'AAAA', 'image/png')] })], { tools })",
        ),
        ("{}", "input(['go', ...exchange('h', 'gone', {}, 'ok')], { tools })"),
        ("{}", "input(['go', exchange('h', 'b', {}, 'ok')[1]], { tools })"),
        ("{}", "input('go', { tools: [{ name: 'a', description: 'a', parameters: { type: 'string' } }] })"),
    ],
)
def test_what_cannot_be_served_is_refused_before_a_session(tab, setup, given):
    result, chrome = tab.run(
        f"const chrome = scriptChrome([], {setup}); return [await run(experimental_chrome_tools(), {given}), chrome]"
    )
    assert (result["code"], chrome["sessions"]) == ("FEATURE_UNSUPPORTED", [])


@pytest.mark.parametrize("stall", ["[[gate()]]", "[], { onCreate: gate() }", "[], { availability: gate() }"])
def test_the_timeout_bounds_setup_and_inference(tab, stall):
    result, chrome = tab.run(f"""const chrome = scriptChrome({stall});
        return [await run(experimental_chrome_tools({{ timeoutMs: 150 }}), input('go', {{ tools }})), chrome]""")
    assert (result["code"], chrome["destroyed"]) == ("PROMPT_API_ABORTED", len(chrome["sessions"]))
    assert "150 ms" in result["message"]


def test_planning_is_private_and_its_session_gives_the_answer(tab):
    result, chrome = tab.run("""const chrome = scriptChrome([' I have <end_of_turn> all. ', '{"n":1}']);
        return [await run(finalizing(), input('go', { tools, schema })), chrome]""")
    assert (result["text"], len(chrome["sessions"]), chrome["destroyed"]) == ('{"n":1}', 1, 1)
    assert ["responseConstraint" in prompt["options"] for prompt in chrome["prompts"]] == [False, True]


@pytest.mark.parametrize(
    ("replies", "declared", "code", "calls", "prompts"),
    [
        ("['Let me see.', call('')]", "tools", None, 1, 1),
        ("'{\"n\":1}'", "[]", None, 0, 1),
        ("'plan', ['{', call('x')]", "tools", "FEATURE_UNSUPPORTED", 0, 2),
        ("[call('x')]", "[]", "FEATURE_UNSUPPORTED", 0, 1),
    ],
)
def test_finalization(tab, replies, declared, code, calls, prompts):
    result, chrome = tab.run(f"""const chrome = scriptChrome([{replies}]);
        return [await run(finalizing(), input('go', {{ tools: {declared}, schema }})), chrome]""")
    assert (result["code"], len(result["calls"]), len(chrome["prompts"])) == (code, calls, prompts)
    assert "Let me see" not in result["text"]


def test_a_tool_phase_sees_the_current_turn_and_exposes_one_tool(tab):
    result, chrome, contexts, frozen = tab.run("""
        const chrome = scriptChrome([['hidden', call('', 'c')]]), contexts = [];
        const toolPhase = (context) => (contexts.push(context), { type: 'tool', name: 'c' });
        const history =
            ['old', ...exchange('h1', 'b', {}, 'ok'), 'new', ...exchange('h2', 'a', { x: 1 }, { error: 'down' })];
        const result = await run(finalizing({ toolPhase }), input(history, { tools, schema, runId: 'r' }));
        return [result, chrome, contexts, Object.isFrozen(contexts[0].completedCalls[0].arguments)]""")
    completed = {"callId": "h2", "name": "a", "arguments": {"x": 1}, "result": {"type": "error", "text": "down"}}
    user = {"id": "m3", "content": "new"}
    assert contexts == [{"threadId": "thread", "runId": "r", "userMessage": user, "completedCalls": [completed]}]
    assert (frozen, result["text"], [call["name"] for call in result["calls"]]) == (True, "", ["c"])
    assert [names(prompt) for prompt in chrome["prompts"]] == [["c"]]


@pytest.mark.parametrize(
    ("history", "kept"),
    [("", []), ("...exchange('h1', 'c', {}, 'ok'), 'again', ...exchange('h2', 'a', { x: 1 }, 'ok')", ["a", "c"])],
)
def test_a_final_phase_keeps_only_the_declarations_that_history_needs(tab, history, kept):
    result, chrome = tab.run(f"""const chrome = scriptChrome(['{{"n":1}}']);
        const transport = finalizing({{ toolPhase: () => ({{ type: 'finalize' }}) }});
        return [await run(transport, input(['go', {history}], {{ tools, schema }})), chrome]""")
    [prompt] = chrome["prompts"]
    assert (result["text"], names(prompt), "responseConstraint" in prompt["options"]) == ('{"n":1}', kept, True)
    assert len(prompt["history"] + prompt["input"]) == (7 if kept else 2)


@pytest.mark.parametrize(
    ("phase", "steps", "code"),
    [
        ("({ type: 'tool', name: 'b' })", "'no call'", "FEATURE_UNSUPPORTED"),
        ("({ type: 'tool', name: 'b' })", "call('1'), call('2')", "FEATURE_UNSUPPORTED"),
        ("({ type: 'tool', name: 'b' })", "call('1', 'c')", "FEATURE_UNSUPPORTED"),
        ("({ type: 'finalize' })", "'{\"n\":', call('1')", "FEATURE_UNSUPPORTED"),
        ("({ type: 'tool', name: 'gone' })", "call('1', 'gone')", "FEATURE_UNSUPPORTED"),
        ("{ throw new Error('The lookup failed.') }", "call('1')", "CALLBACK_FAILED"),
    ],
)
def test_a_broken_phase_runs_no_call(tab, phase, steps, code):
    result = tab.run(
        f"""scriptChrome([[{steps}]]);
        return run(finalizing({{ toolPhase: () => {phase} }}), input('go', {{ tools, schema }}))"""
    )
    assert (result["code"], result["calls"]) == (code, [])


def test_as_a_model_it_runs_the_loop_in_its_phases(tab):
    result = tab.run("""
        scriptChrome([[call('')], '{"n":7}']);
        const toolPhase = ({ completedCalls }) =>
            (completedCalls.length ? { type: 'finalize' } : { type: 'tool', name: 'b' });
        const model = await loadLanguageModel(finalizing({ toolPhase }));
        const b = defineTool({ description: 'b', inputSchema: object(), execute: () => 7 });
        const result = await model.generate([{ role: 'user', content: 'go' }],
            { tools: { b }, structuredOutput: { schema } }).result();
        await model.unload();
        return result""")
    assert (result["output"], [call["name"] for call in result["toolCalls"]], len(result["rounds"])) == (
        {"n": 7},
        ["b"],
        2,
    )

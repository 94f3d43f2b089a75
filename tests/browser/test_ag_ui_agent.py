"""`tabside/ag-ui` under the real `@ag-ui/client`, which checks the order and the shape of every event."""

import pytest

from tests.support.tab import ScriptError

SETUP = """
import { TabsideAgent } from 'tabside/ag-ui';
window.TabsideAgent = TabsideAgent;
window.agentOn = (source) => {
  const agent = new TabsideAgent({ ...source, initialMessages: [{ id: 'u1', role: 'user', content: 'Oslo?' }] });
  window.events = [];
  agent.subscribe({ onEvent: ({ event }) => void events.push(event) });
  return agent;
};
window.start = async (script) => agentOn({ model: (window.model = await testing.scriptedModel(script)) });
"""


@pytest.fixture(scope="module", autouse=True)
def client(module_tab, site):
    module_tab.run("await import(arg)", site.bundle(SETUP))


def test_a_run_adds_reasoning_and_an_answer(tab):
    messages, last = tab.run("""
        const agent = await start([{ reasoning: 'Hm.', text: 'A city in Norway.' }]);
        return [(await agent.runAgent()).newMessages, events.at(-1)];
    """)
    assert [(one["role"], one["content"]) for one in messages] == [
        ("reasoning", "Hm."),
        ("assistant", "A city in Norway."),
    ]
    assert last["type"] == "RUN_FINISHED"
    assert last["usage"][0]["outputTokens"] > 0


def test_the_application_answers_a_call_and_runs_again(tab):
    call, answer, shown = tab.run("""
        const agent = await start([{ toolCalls: [{ name: 'weather', arguments: { city: 'Oslo' } }] }, 'It is 18.']);
        const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
        const tools = [{ name: 'weather', description: 'Weather.', parameters }];
        const [call] = (await agent.runAgent({ tools })).newMessages[0].toolCalls;
        agent.addMessage({ id: 't1', role: 'tool', toolCallId: call.id, content: '18 degrees' });
        await agent.runAgent({ tools });
        const asked = [call.function.name, JSON.parse(call.function.arguments)];
        return [asked, agent.messages.at(-1).content, (await model.requests())[1].messages.at(-1).content];
    """)
    assert (call, answer, shown) == (["weather", {"city": "Oslo"}], "It is 18.", "18 degrees")


@pytest.mark.parametrize("kind", ["text", "reasoning"])
def test_abort_closes_what_is_open_and_the_next_run_works(tab, kind):
    kept, outcome, again = tab.run(
        """
        const agent = await start([{ [arg]: 'One', hang: true }, 'Again.']);
        const onEvent = ({ event }) => void (event.delta && agent.abortRun());
        const { newMessages } = await agent.runAgent({}, { onEvent });
        const { outcome } = events.at(-1);
        agent.addMessage({ id: 'u2', role: 'user', content: 'Go on.' });
        return [newMessages[0].content, outcome, (await agent.runAgent()).newMessages[0].content];
        """,
        kind,
    )
    assert (kept, outcome, again) == ("One", {"type": "cancelled"}, "Again.")


def test_abort_straight_after_the_call_cancels_the_run(tab):
    assert tab.run(
        """
        const agent = await start([{ hang: true }]);
        const run = agent.runAgent();
        agent.abortRun();
        await run;
        return events.map((event) => event.outcome?.type ?? event.type);
    """,
        timeout=10,
    ) == ["RUN_STARTED", "cancelled"]


def test_a_clone_has_its_own_messages_and_is_not_stopped_with_the_original(tab):
    assert tab.run("""
        const agent = await start([{ text: ['A', 'B', 'C'] }]);
        const clone = agent.clone();
        await clone.runAgent({}, { onEvent: () => agent.abortRun() });
        return [agent.messages.length, clone.messages.at(-1).content, clone instanceof TabsideAgent];
    """) == [1, "ABC", True]


@pytest.mark.parametrize(
    ("agent", "code"),
    [
        ("await start([{ text: 'Half', error: 'Out of memory' }])", "ENGINE_ERROR"),
        ("await start([]).then(async (agent) => (await model.unload(), agent))", "MODEL_UNLOADED"),
        ("agentOn({ transport: { name: 'cut', send: async () => ({ events: [] }) } })", "ENGINE_ERROR"),
        ("agentOn({ transport: (await testing.scriptedModel(['Hi'])).transport({ topk: 1 }) })", "UNKNOWN_OPTION"),
    ],
)
def test_a_failure_is_a_run_error_with_its_code(tab, agent, code):
    events = tab.run(f"await ({agent}).runAgent(); return events")
    assert (events[0]["type"], events[-1]["type"], events[-1]["code"]) == ("RUN_STARTED", "RUN_ERROR", code)


def test_a_transport_that_ignores_its_signal_is_disposed_of_once(tab):
    assert tab.run("""
        let disposed = 0;
        const send = async ({ input: { threadId, runId } }) => ({
          dispose: () => void disposed++,
          events: (async function* () {
            yield { type: 'RUN_STARTED', threadId, runId };
            yield { type: 'STEP_STARTED', stepName: 'think' };
            await new Promise(() => {});
          })(),
        });
        const agent = agentOn({ transport: { name: 'deaf', send } });
        await agent.runAgent({}, { onStepStartedEvent: () => agent.abortRun() });
        return [disposed, events.map((event) => event.type)];
    """) == [1, ["RUN_STARTED", "STEP_STARTED", "STEP_FINISHED", "RUN_FINISHED"]]


def test_an_agent_needs_a_loaded_model_or_a_transport(tab):
    with pytest.raises(ScriptError) as caught:
        tab.run("new TabsideAgent({ model: 'SmolLM2-360M-Instruct' })")
    assert caught.value.code == "INVALID_OPTION"

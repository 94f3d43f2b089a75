"""Programs written for Hashbrown's React hooks and wfloat's Python API run with only imports and schemas changed."""

import pytest
from playwright.sync_api import expect

from tests.support.media_files import encoded, image
from tests.support.scripted_engines import prepare
from tests.support.stand_in import intercept_models, write_stand_in
from tests.support.user_python import UserPython

APPS = """
import { createRoot } from 'react-dom/client';
import {
  experimental_chrome, experimental_chrome_tools, experimental_webllm, experimental_webllm_tools,
} from 'tabside';
import { exposeComponent, TabsideProvider, useChat, useStructuredChat, useTool, useUiChat } from 'tabside/react';
import { z } from 'zod';

const schema = z.object({ seats: z.number().describe('Free seats') });
const components = [exposeComponent(({ seats }) => <b>{seats} free</b>, { name: 'Seats', props: schema.shape })];
const system = 'Look the seats up first.';
const schemaFinalization = 'after-tool-planning';
const toolPhase = ({ completedCalls: [call] }) => {
  if (call?.result.type === 'error') throw new Error('No seats were read.');
  return call ? { type: 'finalize' } : { type: 'tool', name: 'free_seats' };
};
const useTools = (seats = 12) => [
  useTool({
    name: 'free_seats', description: 'Counts.', schema: z.object({}), handler: async () => ({ seats }), deps: [seats],
  }),
];
const media = {
  images: {},
  inputLanguages: ['en'],
  resolve: ({ source }, { signal }) =>
    fetch(`data:${source.mimeType};base64,${source.value}`, { signal })
      .then(async (response) => ({ blob: await response.blob() })),
};

const CASES = {
  image: () => [experimental_chrome({ outputLanguage: 'en', media }), (transport) => useChat({ transport, system })],
  tools: () => [experimental_chrome_tools(), (transport) => useChat({ transport, tools: useTools(), system })],
  schema: () => [
    experimental_chrome_tools({ schemaFinalization }),
    (transport) => useStructuredChat({ transport, tools: useTools(), schema, system }),
  ],
  ui: () => [
    experimental_chrome_tools({ schemaFinalization, toolPhase }),
    (transport) => useUiChat({ transport, components, tools: useTools(), system }),
  ],
  provider: (engine) => [experimental_webllm({ engine }), () => useChat({ system })],
  phases: (engine) => [
    experimental_webllm_tools({ engine, toolPhase }),
    (transport) => useStructuredChat({ transport, tools: useTools(), schema, system }),
  ],
};

export function mount(name, content, engine) {
  const [transport, useCase] = CASES[name](engine);
  function App() {
    const { sendMessage, lastAssistantMessage: last, error } = useCase(transport);
    const shown = error?.message ?? last?.ui ?? last?.content?.seats ?? last?.content;
    return <button onClick={() => sendMessage({ role: 'user', content })}>{shown ?? 'Ask'}</button>;
  }
  document.body.innerHTML = '<main></main>';
  const app = name === 'provider' ? <TabsideProvider transport={transport}><App /></TabsideProvider> : <App />;
  createRoot(document.body.firstChild).render(app);
}
"""
CALL = [{"callID": "", "name": "free_seats", "arguments": {}}]
PICTURE = [
    {"type": "text", "text": "Which colour?"},
    {"type": "image", "source": {"type": "data", "value": encoded(image()), "mimeType": "image/png"}},
]
BLOCKING = """
import threading
from tabside.sync import StructuredOutput, define_tool, load_language_model, tool_result

history = [{"role": "user", "content": "Is the door open?"}]
no_arguments = {"type": "object", "properties": {}, "additionalProperties": False}
door = define_tool("door", no_arguments, description="Checks the door.", execute=lambda args: {"open": True})
verdict = {"type": "object", "properties": {"open": {"type": "boolean"}}, "required": ["open"]}

with load_language_model("HuggingFaceTB/SmolLM2-360M-Instruct", context_size=4096) as model:
    plain = model.generate(history, max_tokens_per_round=16, cancel_event=threading.Event())
    assert (plain.text, plain.stop_reason, model.context_size) == ("OK.", "complete", 4096)
    assert plain.usage.input_tokens == model.count_input_tokens(history)
    with model.generate_stream(history) as stream:
        assert "".join(event.text for event in stream if event.type == "text") == stream.result().text == "OK."

    managed = model.generate(history, tools=[door], tool_choice="required", max_rounds=2)
    assert managed.new_messages[1]["output"] == {"open": True}
    manual = model.generate(history, tools=[define_tool("door", door.json_schema)], tool_choice="required")
    assert manual.stop_reason == "tool_calls"
    history += [*manual.new_messages, *(tool_result(call, {"open": True}) for call in manual.tool_calls)]

    shaped = model.generate(history, structured_output=StructuredOutput(schema=verdict, max_correction_attempts=0))
shaped.output
"""


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(), site)
    tab.run("window.mount = (await import(arg)).mount; window.engine = await createWebLlmEngine()", site.bundle(APPS))
    return tab


@pytest.mark.parametrize(
    ("name", "replies", "read", "shown"),
    [
        ("image", ["Red"], "bitmap", "Red"),
        ("tools", [CALL, "Twelve"], '"seats', "Twelve"),
        ("schema", [CALL, "I have it.", '{"seats":12}'], "responseConstraint", "12"),
        ("ui", [CALL, '{"ui":[{"Seats":{"props":{"seats":12}}}]}'], "responseConstraint", "12 free"),
        ("provider", ["Plenty"], "Look the seats up", "Plenty"),
        ("phases", ["{}", '{"seats": 12}'], "free_seats", "12"),
    ],
)
def test_react_hooks_over_each_transport(tab, name, replies, read, shown):
    script = """
        const [name, replies, content] = arg;
        window.scripts = [scriptChrome(replies), scriptWebLlm(replies)];
        mount(name, content, engine);
    """
    tab.run(script, [name, replies, PICTURE if name == "image" else "Any seats?"])
    tab.page.get_by_role("button").click()
    expect(tab.page.get_by_role("button")).to_have_text(shown, timeout=20_000)
    assert read in tab.run("return JSON.stringify(scripts.flatMap(({ prompts }) => prompts))")


def test_blocking_python_in_a_browser(new_tab, plain_site, tmp_path):
    tab = new_tab(url=plain_site.url)
    intercept_models(tab.page.context, write_stand_in(tmp_path))
    assert UserPython(tab, plain_site).run(BLOCKING) in ({"open": True}, {"open": False})

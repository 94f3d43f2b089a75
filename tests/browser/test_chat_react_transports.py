"""React hooks over the transports, which are built inline so that every render makes a new one."""

import pytest
from playwright.sync_api import expect

from tests.support.media_files import encoded, image
from tests.support.scripted_engines import prepare

APP = """
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { useChat, useStructuredChat, useTool } from 'tabside/react';

function App({ transport, schema, content }) {
  const tools = [useTool({ name: 'stock', description: 'Counts.', handler: async () => ({ n: 41 }), deps: [] })];
  const options = { transport: transport(), system: 'Answer.' };
  const chat = schema ? useStructuredChat({ ...options, tools, schema }) : useChat(options);
  const send = () => chat.sendMessage({ role: 'user', content });
  const answer = JSON.stringify(chat.lastAssistantMessage?.content);
  return <button onClick={send}>{chat.error?.code ?? answer ?? 'Ask'}</button>;
}

export function mount(props) {
  document.body.innerHTML = '<div></div>';
  createRoot(document.body.firstChild).render(<StrictMode><App {...props} /></StrictMode>);
}
"""


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(), site)
    tab.run("window.mount = (await import(arg)).mount", site.bundle(APP))
    return tab


def ask(tab, expected):
    tab.page.get_by_role("button").click()
    expect(tab.page.get_by_role("button")).to_have_text(expected, timeout=20_000)


def test_tools_phases_and_a_schema(tab):
    tab.run("""
        window.chrome_ = scriptChrome([[{ callID: '', name: 'stock', arguments: {} }], '{"n":41}']);
        window.asked = 0;
        const toolPhase = ({ completedCalls }) =>
          ++asked && completedCalls.length ? { type: 'finalize' } : { type: 'tool', name: 'stock' };
        const transport = () => experimental_chrome_tools({ schemaFinalization: 'after-tool-planning', toolPhase });
        mount({ transport, schema: object({ n: { type: 'number' } }), content: 'How many?' });
    """)
    ask(tab, '{"n":41}')
    assert tab.run("return [asked, JSON.stringify(chrome_.prompts[1]).includes('41')]") == [2, True]


def test_an_image_is_resolved_and_a_damaged_one_is_an_error(tab):
    script = """
        window.chrome_ = scriptChrome(['Red']);
        const content = [{ type: 'text', text: 'Colour?' }, inline('image', arg, 'image/png')];
        mount({ transport: () => experimental_chrome({ media: { images: {}, resolve: resolver() } }), content });
    """
    tab.run(script, encoded(image()))
    ask(tab, '"Red"')
    assert "bitmap" in tab.run("return JSON.stringify(chrome_.prompts)")
    tab.run(script, encoded(image()[:40]))
    ask(tab, "INVALID_MEDIA")

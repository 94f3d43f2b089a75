"""`createChat` and the plain-DOM renderer, on the scripted model."""

import subprocess

import pytest

from tests.support import ROOT

SETUP = """
export * from './tests/support/chat.js';
export { z } from 'zod';
"""


@pytest.fixture(scope="module")
def helpers(site):
    return f"Object.assign(window, await import('{site.bundle(SETUP)}'));"


@pytest.fixture(scope="module")
def module_tab(new_module_tab, helpers):
    tab = new_module_tab()
    tab.run(helpers)
    return tab


def test_snapshots_are_frozen_shared_and_batched(tab):
    assert tab.run("""
        const model = await testing.scriptedModel(['One', 'word '.repeat(2000)]);
        const chat = tabside.createChat({ model, system: 'Be brief.' });
        const first = await chat.send('A');
        let heard = 0;
        chat.subscribe(() => heard++);
        const second = await chat.send({ role: 'user', content: 'B' });
        return [
          first.messages.length, second.messages[1] === first.messages[1], second.lastAssistantMessage.content.length,
          [second, second.messages, second.messages[3].toolCalls].every(Object.isFrozen), heard < 1000,
          second.status, second.lastRun.usage.outputTokens,
        ];
    """) == [2, True, 10_000, True, True, "idle", 2501]


def test_a_hidden_tab_still_updates(tab):
    assert tab.run("""
        const frame = requestAnimationFrame;
        window.requestAnimationFrame = () => 0;
        const chat = tabside.createChat({ model: await testing.scriptedModel([{ text: 'Seen', hang: true }]) });
        chat.send('A');
        await until(() => chat.state.lastAssistantMessage?.content);
        window.requestAnimationFrame = frame;
        await chat.stop();
        return outline(chat);
    """) == [["user", "sent", "A"], ["assistant", "stopped", "Seen"]]


def test_messages_that_replace_a_reply_are_all_kept_in_order(tab):
    shown, seen = tab.run("""
        const model = await testing.scriptedModel([{ text: 'Once', hang: true }, 'Done']);
        const chat = tabside.createChat({ model });
        chat.send('A');
        await until(() => chat.state.lastAssistantMessage);
        chat.send('B');
        await chat.send('C');
        return [outline(chat), (await model.requests()).at(-1).messages.map((m) => m.content.slice(0, 15))];
    """)
    assert [content for _, _, content in shown] == ["A", "Once", "B", "C", "Done"]
    assert seen == ["A", "Once\n\n[tabside ", "B", "[tabside runtim", "C"]


def test_zod_converts_tool_arguments_and_answers_also_after_a_restore(tab):
    assert tab.run("""
        const day = z.object({ day: z.string().transform((text) => new Date(text)) });
        const model = await testing.scriptedModel([call('check', { day: '2027-01-02' }), '', '{"day": "2027-03-04"}']);
        const needsApproval = ({ day }) => day.getUTCFullYear() > 2026;
        const tools = { check: { inputSchema: day, needsApproval, execute: ({ day }) => day.getUTCDate() } };
        const chat = tabside.createChat({ model, tools, schema: day });
        chat.subscribe(({ approvals }) => approvals.forEach(({ id }) => chat.approve(id)));
        await chat.send('When?');
        const saved = JSON.stringify(chat.save());
        const again = tabside.createChat({ model, schema: day, saved });
        const early = JSON.stringify(again.save());
        await until(() => again.state.status === 'idle');
        const { arguments: written, output } = again.state.messages[1].toolCalls[0];
        const months = [chat, again].map(({ state }) => state.lastAssistantMessage.content.day.getUTCMonth());
        return [written, output, months, early === saved, JSON.stringify(again.save()) === saved];
    """) == [{"day": "2027-01-02"}, 2, [2, 2], True, True]


@pytest.mark.parametrize(
    ("options", "action", "code"),
    [
        ("{ model, temprature: 1 }", "send('A')", "UNKNOWN_OPTION"),
        ("{ model, onText() {} }", "send('A')", "UNKNOWN_OPTION"),
        ("{ model, system: 5 }", "send('A')", "INVALID_OPTION"),
        ("{ model, transport: model }", "send('A')", "INVALID_OPTION"),
        ("{}", "send('A')", "INVALID_OPTION"),
        ("{ model, tools: 5 }", "send('A')", "INVALID_OPTION"),
        ("{ model, tools: [{ execute() {} }] }", "send('A')", "INVALID_TOOL"),
        ("{ model, components: [null] }", "send('A')", "INVALID_COMPONENT"),
        ("{ model: '/files/absent.gguf' }", "send('A')", "DOWNLOAD_FAILED"),
        ("{ model }", "send({ role: 'system', content: 'A' })", "INVALID_MESSAGE"),
        ("{ model }", "send()", "INVALID_MESSAGE"),
        ("{ model }", "restore('{')", "INVALID_SAVED_CHAT"),
    ],
)
def test_bad_input_is_an_error_in_the_state(tab, options, action, code):
    assert tab.run(f"""
        const model = await testing.scriptedModel(['Fine']);
        const {{ error, status }} = await tabside.createChat({options}).{action};
        return [error?.code, status];
    """) == [code, "idle"]


def test_a_source_loads_on_first_need_and_is_unloaded_with_the_chat(tab, site, tiny_url):
    site.requests.clear()
    tab.run("window.chat = tabside.createChat({ model: arg, maxTokensPerRound: 4 }); await chat.clear()", tiny_url)
    assert tiny_url not in site.requests
    assert tab.run("""
        const statuses = new Set();
        chat.subscribe(({ status }) => statuses.add(status));
        const { error, lastRun } = await chat.send('Hello');
        const { model } = chat;
        await chat.dispose();
        const after = await model.generate([{ role: 'user', content: 'A' }]).result().catch(({ code }) => code);
        return [[...statuses].sort(), error?.message, lastRun.usage.outputTokens > 0, after];
    """) == [["idle", "loading", "running"], None, True, "MODEL_UNLOADED"]


def test_new_load_options_load_the_source_again_and_equal_ones_do_not(tab, tiny_url):
    script = """
        const chat = tabside.createChat({ model: arg, maxTokensPerRound: 2 });
        const models = [];
        for (const contextSize of [256, 256, 512]) {
          await chat.update({ loadOptions: { contextSize } });
          await chat.send('Hello');
          models.push(chat.model);
        }
        const sizes = models.map((model) => model.contextSize);
        await chat.dispose();
        return [sizes, new Set(models).size];
    """
    assert tab.run(script, tiny_url) == [[256, 256, 512], 2]


def test_an_idle_chat_has_the_engine_read_its_system_prompt(tab, tiny_url):
    usage = tab.run(
        """
        const chat = tabside.createChat({ model: arg, system: 'Be brief. '.repeat(8), maxTokensPerRound: 1 });
        await chat.load();
        await chat.model.countInputTokens([{ role: 'user', content: 'This waits in line.' }]);
        const { lastRun } = await chat.send('Hi');
        await chat.dispose();
        return lastRun.usage;
        """,
        tiny_url,
    )
    assert usage["cachedInputTokens"] > usage["inputTokens"] / 2


def test_a_chat_outlives_the_python_worker(new_tab, helpers):
    tab = new_tab()
    tab.run(helpers)
    tab.run("""
        window.paid = 0;
        const scripts = [[call('pay'), { text: 'Paid, and', hang: true }], ['All done'], ['Again']];
        const transport = { name: 'scripted', send: async (request) => (await model()).transport().send(request) };
        let loaded;
        const model = () => (loaded ??= testing.scriptedModel(scripts.shift()));
        window.forget = () => { loaded = undefined };
        window.chat = tabside.createChat({ transport, tools: { pay: { execute: () => ++paid } } });
        window.sent = chat.send('Pay');
        await until(() => chat.state.lastAssistantMessage?.content);
    """)
    tab.page.workers[0].evaluate("setTimeout(() => close())")
    assert tab.run("const { error } = await sent; return [error.code, outline(chat).at(-1)]") == [
        "WORKER_CRASHED",
        ["assistant", "stopped", "Paid, and"],
    ]
    assert tab.run("forget(); await chat.retry(); return [outline(chat).map((m) => m[2]), paid]") == [
        ["Pay", "", "All done"],
        1,
    ]
    with tab.page.workers[-1].expect_event("close"):
        tab.page.workers[-1].evaluate("setTimeout(() => close())")
    script = "await chat.model.countInputTokens([]).catch(() => {}); forget(); return (await chat.send('More')).error"
    assert tab.run(script) is None


def test_the_dom_renderer_mounts_valid_components_once_and_keeps_text_as_text(tab):
    result = tab.run("""
        const { exposeComponent, createChat, createUiRenderer } = tabside;
        const log = [];
        const tag = (name) => (props, children, signal) => {
          if (props.n === 13) throw new Error('unlucky');
          log.push(`+${name}`);
          signal.onabort = () => log.push(`-${name}`);
          const element = document.createElement(name);
          element.append(props.n ?? '', children);
          return element;
        };
        const item = exposeComponent(tag('li'), { name: 'Item', children: 'text' });
        const n = z.number().refine(async (n) => n !== 7).default(1);
        const components = [
          exposeComponent(tag('ul'), { name: 'List', children: [item] }),
          exposeComponent(tag('b'), { name: 'Stat', props: { n }, fallback: ({ status }) => `[${status}]` }),
        ];
        const items = [node('Item', {}, '<img src=x>'), node('Stat', { n: 2 }), node('Item', {}, 'two')];
        const stats = [{ n: 'x' }, { n: 7 }, { n: 13 }, {}].map((props) => node('Stat', props));
        const answer = ui(node('List', {}, items), node('Nope'), ...stats);
        const model = await testing.scriptedModel([answer], { delayMs: 5 });
        const chat = createChat({ model, components });
        const box = document.createElement('div');
        const thrown = [];
        const renderer = createUiRenderer(box, components, { onError: (error) => thrown.push(error.message) });
        const frames = new Set();
        chat.subscribe((state) => {
          renderer.render(state.lastAssistantMessage?.ui);
          frames.add(box.innerHTML);
        });
        const { error } = await chat.send('Show');
        const html = box.innerHTML;
        renderer.render([]);
        return { html, thrown, log: log.sort(), code: error.code, streamed: frames.size > 4, left: box.innerHTML };
    """)
    assert result == {
        "html": "<ul><li>&lt;img src=x&gt;</li><li>two</li></ul>[invalid][invalid][failed]<b>1</b>",
        "thrown": ["unlucky"],
        "log": ["+b", "+li", "+li", "+ul", "-b", "-li", "-li", "-ul"],
        "code": "INVALID_OUTPUT",
        "streamed": True,
        "left": "",
    }


def test_a_server_can_import_everything_and_render_a_chat():
    script = """
        import '@angular/compiler';
        import { createElement } from 'react';
        import { renderToString } from 'react-dom/server';
        import { createChat } from 'tabside';
        import 'tabside/angular';
        import { TabsideProvider, useUiChat } from 'tabside/react';
        const App = () => useUiChat({ components: [], saved: '{}' }).status;
        const html = renderToString(createElement(TabsideProvider, { model: 'auto' }, createElement(App)));
        console.log(html, createChat({ model: 'auto', saved: '{}' }).state.messages.length);
    """
    done = subprocess.run(["node", "--input-type=module"], input=script, text=True, capture_output=True, cwd=ROOT)
    assert (done.stdout, done.stderr) == ("idle 0\n", "")


def test_chats_share_a_providers_load_until_the_last_one_stops(tab, site):
    source = """import { createElement as h } from 'react';
        import { flushSync } from 'react-dom';
        import { createRoot } from 'react-dom/client';
        import { TabsideProvider, useChat } from 'tabside/react';
        export function mount(model, count) {
          const chats = [], One = ({ at }) => void (chats[at] = useChat());
          const children = Array.from({ length: count }, (_, at) => h(One, { at }));
          flushSync(() => createRoot(new DocumentFragment()).render(h(TabsideProvider, { model }, ...children)));
          return chats;
        }"""
    script = """const loads = [], model = await testing.scriptedModel(['Answered']);
        const loader = (options) => new Promise((resolve, reject) => {
          loads.push({ ...options, resolve });
          options.signal.onabort = () => reject(new tabside.TabsideError('ABORTED', 'Stopped.'));
        });
        const chats = (await import(arg)).mount(loader, 2);
        const until = async (holds) => { while (!holds()) await new Promise((resume) => setTimeout(resume, 5)); };
        chats.forEach((chat) => chat.load());
        const stopped = chats.map((chat) => chat.stop());
        await Promise.all(stopped);
        const [, second] = chats.map((chat) => chat.sendMessage('Hi'));
        await until(() => loads.length === 2);
        const first = await chats[0].stop();
        loads[1].onProgress({ phase: 'init' });
        await until(() => chats[1].progress);
        loads[1].resolve(model);
        return [loads.map(({ signal }) => signal.aborted), first.error, (await second).lastAssistantMessage.text]"""
    assert tab.run(script, site.bundle(source), timeout=20) == [[True, False], None, "Answered"]

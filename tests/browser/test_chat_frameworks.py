"""The same workflows in React (under StrictMode) and Angular, against the real libraries, on the scripted model."""

import secrets

import pytest
from playwright.sync_api import expect

from tests.support import ROOT

SUPPORT = ROOT / "tests/support"

# The scripts read the tools' results from the prompt, so a random token appears only if it made the whole trip.
MOUNT = """
const found = (request, pattern) => request.messages.map(({ content }) => content).join().match(pattern)?.[0];
const token = (request) => found(request, /token-\\w+/);
const status = (label) => node('status', { label });
const replies = SCRIPT;
window.model = await testing.scriptedModel((request) => {
  const reply = replies.shift();
  return typeof reply === 'function' ? reply(request) : reply;
});
app.log.length = 0;
window.unmount = await app.mount(model, arg);
"""

TREE = """
const walk = (parent) => [...parent.children].flatMap((child) =>
  child.matches('output, i, q') ? [child.textContent] : child.title ? [{ [child.title]: walk(child) }] : walk(child));
return walk(document.querySelector('main'));
"""


class App:
    def __init__(self, tab):
        self.tab = tab
        self.token = f"token-{secrets.token_hex(4)}"

    def start(self, script, *buttons):
        self.tab.run(MOUNT.replace("SCRIPT", script), self.token)
        self.press(*buttons)

    def press(self, *buttons):
        for name in buttons:
            self.tab.page.get_by_role("button", name=name).click()

    def tree(self, state):
        expect(self.tab.page.locator("#state")).to_have_text(state, timeout=20_000)
        return self.tab.run(TREE)

    def log(self):
        return self.tab.run("return app.log")


@pytest.fixture(scope="module")
def bundles(site):
    helpers = site.write("chat.js", (SUPPORT / "chat.js").read_text())
    apps = {"react": site.bundle(SUPPORT / "chat-react.tsx"), "angular": site.bundle(SUPPORT / "chat-angular.ts")}
    return {name: [helpers, url] for name, url in apps.items()}


@pytest.fixture(params=["react", "angular"])
def app(request, tab, bundles):
    tab.run("Object.assign(window, await import(arg[0]), { app: await import(arg[1]) })", bundles[request.param])
    complaints = []

    def listen(message):
        if message.type in ("error", "warning") and "boom" not in message.text:
            complaints.append(message.text)

    tab.page.on("console", listen)
    yield App(tab)
    tab.run("unmount(); document.body.replaceChildren()")
    tab.page.remove_listener("console", listen)
    assert complaints == []


def test_no_tools_with_two_chats_on_one_provider(app):
    app.start("""['', ui(status('<b>Hi</b>')), '{"n": 7}']""", "Send")
    assert (app.tree("idle 2 ok"), app.log()) == (["<b>Hi</b>"], [])
    app.press("Count")
    expect(app.tab.page.locator("#count")).to_have_text("7")


def test_lookup_sees_the_latest_render(app):
    app.start("[call('lookup'), '', (r) => ui(status(token(r)), status(found(r, /Clicks: \\d/)))]", "Click", "Send")
    assert (app.tree("idle 3 ok"), app.log()) == ([app.token, "Clicks: 1"], [["lookup", 1]])


@pytest.mark.parametrize("decision", ["Allow", "Deny"])
def test_a_dependent_call_waits_for_approval_through_re_renders(app, decision):
    answer = "(r) => ui(status(found(r, /paid-[\\w-]+|user denied/)))"
    app.start(f"[call('lookup'), (r) => call('redeem', {{ token: token(r) }}), '', {answer}]", "Send")
    expect(app.tab.page.get_by_role("button", name=decision)).to_be_visible()
    app.press("Click")
    assert app.log() == [["lookup", 0]]
    app.press(decision)
    expected = ([f"paid-{app.token}"], [["redeem", app.token]]) if decision == "Allow" else (["user denied"], [])
    assert (app.tree("idle 4 ok"), app.log()[1:]) == expected


def test_nested(app):
    tree = "node('panel', { heading: 'Order' }, [status(token(r)), node('note', {}, 'Thanks')])"
    app.start(f"[call('lookup'), '', (r) => ui({tree})]", "Send")
    assert app.tree("idle 3 ok") == [{"Order": [app.token, "Thanks"]}]


def test_a_tree_shows_while_it_streams_and_a_stop_is_followed_by_the_marker(app):
    cut = "ui(node('panel', { heading: 'A' }, [status('one'), status('two')])).split('two')[0]"
    app.start(f"['', {{ text: {cut}, hang: true }}, '', (r) => ui(status(found(r, /was cancelled/)))]", "Send")
    expect(app.tab.page.locator("main")).to_have_text("onestatus pending")
    app.press("Stop")
    assert app.tree("idle 2 ok") == [{"A": ["one", "status invalid"]}]
    app.press("Send")
    assert app.tree("idle 4 ok") == ["was cancelled"]


@pytest.mark.parametrize(
    ("middle", "shown", "outcome"),
    [
        ("status(5)", ["status invalid"], "INVALID_OUTPUT"),
        ("status('refused')", ["status invalid"], "ok"),
        ("node('note', {}, 'not a root'), node('iframe')", [], "INVALID_OUTPUT"),
        ("status('boom')", ["status failed"], "ok"),
    ],
    ids=["invalid-props", "refined-props", "disallowed", "throwing"],
)
def test_a_bad_node_affects_only_itself(app, middle, shown, outcome):
    app.start(f"['', ui(status('before'), {middle}, status('after'))]", "Send")
    assert app.tree(f"idle 2 {outcome}") == ["before", *shown, "after"]


def test_unmounting_frees_the_model_for_others(app):
    app.start("['', { text: '{', hang: true }, 'Free']", "Send")
    app.tree("running 2 ok")
    script = "unmount(); unmount = () => {}; return model.generate([{ role: 'user', content: 'A' }]).result()"
    assert app.tab.run(script, timeout=10)["text"] == "Free"

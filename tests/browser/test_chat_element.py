"""`<tabside-chat>`, driven by its roles and the keyboard, under a strict content security policy."""

import pytest
from playwright.sync_api import expect

from tabside.cli.server import ISOLATED

HUB = "https://huggingface.co/HuggingFaceTB"
POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval' blob:; worker-src 'self' blob:; img-src data:"


def test_one_tag_asks_before_downloading_and_only_once(new_tab, serve, tiny_url):
    site = serve(ISOLATED | {"Content-Security-Policy": POLICY})
    html = f'<!doctype html><script src="/dist/tabside.global.js"></script><tabside-chat model="{tiny_url}">'
    page = new_tab(url=site.write("one-tag.html", html)).page
    box, download = page.get_by_role("textbox", name="Message"), page.get_by_role("button", name="Download")
    expect(download).to_be_visible()
    expect(box).to_be_disabled()
    assert [path for path in site.requests if path.endswith((".gguf", ".wasm"))] == []

    page.evaluate("document.querySelector('tabside-chat').options = { maxTokensPerRound: 3 }")
    download.press("Enter")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(box).to_be_focused()
    page.keyboard.type("Hello\n")
    expect(page.get_by_role("article", name="Assistant")).to_have_attribute("aria-busy", "false", timeout=60_000)
    expect(page.get_by_role("article", name="You")).to_have_text("Hello")

    page.reload()
    expect(box).to_be_enabled()
    expect(download).to_be_hidden()


def test_a_catalogue_model_shows_its_size_first(tab):
    tab.run("document.body.innerHTML = '<tabside-chat model=\"SmolLM2-360M-Instruct\"></tabside-chat>'")
    expect(tab.page.get_by_role("alert")).to_contain_text(" MB.", timeout=20_000)


@pytest.fixture
def start(tab):
    def start(script, options="{}"):
        tab.run(f"""
            window.element = document.createElement('tabside-chat');
            element.options = {{ model: await testing.scriptedModel({script}), ...{options} }};
            document.body.replaceChildren(element);
        """)
        tab.page.get_by_role("textbox").fill("<i>Go</i>")
        tab.page.keyboard.press("Enter")
        return tab.page

    return start


def test_approval_stop_and_retry(start):
    script = """[{ toolCalls: [{ name: 'pay' }] }, { error: 'No memory left.' }, { text: '<img src=x>', hang: true }]"""
    page = start(script, "{ tools: { pay: { needsApproval: true, execute: () => 'paid' } } }")
    expect(page.get_by_role("alert")).to_have_text("Allow pay with {}?", timeout=20_000)
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("alert")).to_have_text("No memory left.")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("status")).to_have_text("Answering…")
    expect(page.get_by_role("log")).to_contain_text("<img src=x>")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("article")).to_contain_text(["<i>Go</i>", "pay: completed", "<img src=x>Stopped"])
    expect(page.get_by_role("textbox")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_generated_ui_takes_the_pages_styles_and_survives_a_move(start, tab):
    tag = "(props, text) => { const tag = document.createElement('mark'); tag.append(text); return tag }"
    page = start(
        """[{ text: '{"ui": [{"Tag": {"props": {}, "children": "New', hang: true }]""",
        f"{{ components: [tabside.exposeComponent({tag}, {{ name: 'Tag', children: 'text' }})] }}",
    )
    page.add_style_tag(content="mark { color: rgb(1, 2, 3) }")
    expect(page.get_by_text("New")).to_be_visible(timeout=20_000)
    expect(page.get_by_text("New")).to_have_css("color", "rgb(1, 2, 3)")
    tab.run("document.body.appendChild(document.createElement('div')).append(element); await tabside.listModels()")
    assert tab.run("return element.chat.state.status") == "running"
    tab.run("element.remove()")
    page.wait_for_function("element.chat.state.status === 'idle'")
    assert tab.run("await element.chat.clear(); return element.childElementCount") == 0


@pytest.mark.parametrize(
    ("attributes", "stored", "asks"),
    [
        ('model="smollm2-135m-instruct"', "HuggingFaceTB/SmolLM2-135M-Instruct", False),
        ('model="smollm2-135m-instruct" engine="transformers"', "HuggingFaceTB/SmolLM2-135M-Instruct", True),
        ('model="smollm2-135m-instruct" engine="transformers"', f"{HUB}/SmolLM2-135M-Instruct/resolve/main/", False),
        (f'model="{HUB}/folder"', f"{HUB}/folder/", False),
    ],
)
def test_consent_is_skipped_only_for_the_files_that_would_be_used(tab, attributes, stored, asks):
    script = """await caches.delete('tabside-models-v1');
        const file = new Response('x', { headers: { 'tabside-model': encodeURIComponent(arg.stored) } });
        await (await caches.open('tabside-models-v1')).put('/file', file);
        document.body.innerHTML = `<tabside-chat ${arg.attributes}></tabside-chat>`"""
    tab.run(script, {"attributes": attributes, "stored": stored})
    if asks:
        expect(tab.page.get_by_role("alert")).to_contain_text("about 540 MB", timeout=20_000)
    else:
        expect(tab.page.get_by_role("textbox")).to_be_enabled(timeout=20_000)
    tab.run("document.body.replaceChildren(); await caches.delete('tabside-models-v1')")


def test_trying_again_neither_skips_consent_nor_replaces_an_answer(tab):
    tab.run("""window.element = document.createElement('tabside-chat');
        element.options = { model: '/missing.gguf', saved: 'damaged' };
        document.body.replaceChildren(element)""")
    expect(tab.page.get_by_text("cannot be restored")).to_be_visible(timeout=20_000)
    expect(tab.page.get_by_role("button")).to_have_text(["Download", "Send"])

    tab.run("""const model = await testing.scriptedModel(['First', 'Second']), chat = tabside.createChat({ model });
        await chat.send('Hi');
        let tries = 0;
        window.element = document.createElement('tabside-chat');
        element.options = { model: () => (tries++ ? model : Promise.reject(new Error('Offline'))), saved: chat.save() };
        document.body.replaceChildren(element)""")
    expect(tab.page.get_by_role("article")).to_have_text(["Hi", "First"])
    tab.page.get_by_role("textbox").fill("More")
    tab.page.get_by_role("button", name="Try again").click()
    tab.page.wait_for_function("element.chat.model && element.chat.state.status === 'idle'")
    expect(tab.page.get_by_role("article")).to_have_text(["Hi", "First"])

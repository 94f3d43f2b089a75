"""The pages under web/, served as `npm start` serves them, on the tiny model. Its words mean nothing."""

import json
import re

import pytest
from playwright.sync_api import expect

from tabside.cli.pack import pack
from tabside.cli.serve import add_playground
from tabside.cli.server import Server
from tests.support import ROOT
from tests.support.media_files import image
from tests.support.tiny_projector import write_tiny_projector
from tests.support.user_python import UserPython

SLOW = {"timeout": 60_000}
SCRIPTED = """
export * from '/dist/tabside.js';
import { scriptedModel } from '/dist/testing.js';
export const loadLanguageModel = () => scriptedModel(() => window.replies.shift());
"""
ORDER = {"toolCalls": [{"name": "place_order", "arguments": {"fruit": "plums", "quantity": 3}}]}
PERSON = {"name": "<b>Maya</b>", "age": 34, "city": "Lisbon", "hobbies": ["chess"]}
STAT = {"Stat": {"props": {"name": "Wind", "value": "<i>12</i>"}}}
CARD = {"ui": [{"Card": {"props": {"title": "Oslo"}, "children": [STAT]}}]}


@pytest.fixture(scope="module")
def server(tiny_checkpoint, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    pack(str(tiny_checkpoint), models)
    write_tiny_projector(models / "projector.gguf")
    server = Server()
    add_playground(server, models)
    with server:
        yield server


@pytest.fixture(scope="module")
def scripted(new_module_tab, server):
    """The playground with a scripted model in place of whichever it loads."""
    tab = new_module_tab(url="about:blank")
    html = (ROOT / "web/index.html").read_text().replace("./dist/tabside.js", "./scripted.js")
    tab.page.route(f"{server.url}/", lambda route: route.fulfill(body=html, content_type="text/html"))
    tab.page.route("**/scripted.js", lambda route: route.fulfill(body=SCRIPTED, content_type="text/javascript"))
    tab.page.goto(server.url)
    expect(tab.page.locator("#send")).to_be_enabled(**SLOW)
    return tab


def open_demo(tab, name, replies=()):
    tab.run("window.replies = arg", replies)
    tab.page.get_by_role("radio", name=name).check()
    tab.page.get_by_role("button", name="Clear").click()
    return tab.page


def send(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def code(page, language):
    page.get_by_role("radio", name=language).check()
    return page.locator("#code").text_content()


def test_the_served_model_answers_stops_and_can_be_replaced(new_tab, server):
    page = new_tab(url="about:blank").page
    asked = []
    page.context.on("request", lambda request: asked.append(request.url.removeprefix("blob:")))
    page.goto(server.url)
    expect(page.locator("#model-status")).to_contain_text("Ready: wllama", **SLOW)
    expect(page.locator("#chosen")).to_contain_text("the best that runs here")
    expect(page.locator("#attach")).to_be_hidden()

    send(page, "Hello")
    expect(page.locator(".assistant .text")).to_have_text(re.compile(r"[\s\S]{8}"), **SLOW)
    page.keyboard.press("Escape")
    expect(page.locator("#stats")).to_contain_text(re.compile(r"\d s.*\d tokens/s.*\d of \d"))

    source = re.search(r"'(/models/.*)'", code(page, "JavaScript"))[1]
    page.get_by_role("button", name="Unload").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#cache")).to_have_text("No models.")
    page.get_by_role("combobox").select_option(label="A URL…")
    page.get_by_label("Model URL").fill("/models/missing.gguf")
    page.get_by_role("button", name="Load").click()
    expect(page.locator("#model-status")).to_contain_text("DOWNLOAD_FAILED", **SLOW)

    page.get_by_label("Model URL").fill(f"{source}model-q8_0.gguf")
    page.get_by_label("Projector URL").fill("/models/projector.gguf")
    page.get_by_role("button", name="Load").click()
    expect(page.locator("#model-status")).to_contain_text("Ready: wllama", **SLOW)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach").click()
    chooser.value.set_files({"name": "cat.png", "mimeType": "image/png", "buffer": image()})
    expect(page.get_by_role("button", name="Remove cat.png")).to_be_visible()
    send(page, "What is this?")
    expect(page.get_by_alt_text("Attached image")).to_be_visible()
    expect(page.locator(".assistant .text").nth(1)).not_to_be_empty(**SLOW)
    assert "cat.png" in code(page, "Python")
    assert all(url.startswith(server.url) for url in asked), asked


@pytest.mark.parametrize(("decision", "trace"), [("Approve", "Ordered 3 plums"), ("Deny", "denied")])
def test_an_order_waits_for_a_decision(scripted, decision, trace):
    page = open_demo(scripted, "Tools", [ORDER, "Noted."])
    send(page, "Order 3 plums.")
    expect(page.locator(".call")).to_contain_text("Needs your approval")
    page.get_by_role("button", name=decision).press("Enter")
    expect(page.locator(".call")).to_contain_text(trace)
    expect(page.locator("#log")).to_contain_text("Noted.")
    expect(page.locator("#draft")).to_be_focused()


def test_a_schema_answer_shows_before_it_is_whole_and_stays_text(scripted):
    page = open_demo(scripted, "Schema", [{"text": json.dumps(PERSON)[:40], "hang": True}])
    page.locator("#examples button").first.click()
    expect(page.locator("#log pre")).to_contain_text("<b>Maya</b>")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#log")).to_contain_text("Stopped.")


def test_a_schema_that_is_not_json_blocks_sending_and_keeps_the_draft(scripted):
    page = open_demo(scripted, "Schema")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("JSON Schema").fill("{")
    send(page, "Maya")
    expect(page.locator("#schema")).to_be_focused()
    expect(page.locator("#draft")).to_have_value("Maya")
    expect(page.locator("#log")).to_be_empty()
    page.get_by_text("Settings", exact=True).click()


def test_a_failure_is_shown_and_can_be_retried(scripted):
    page = open_demo(scripted, "Chat", [{"error": "Out of memory"}, "Fine."])
    send(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("ENGINE_ERROR")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#log")).to_contain_text("Fine.")


def test_generated_ui_fits_a_phone(scripted):
    page = open_demo(scripted, "UI", [json.dumps(CARD)])
    page.set_viewport_size({"width": 320, "height": 640})
    send(page, "Oslo")
    expect(page.locator(".card .stat b")).to_have_text("<i>12</i>")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.fixture(scope="module")
def python(new_module_tab, site):
    return UserPython(new_module_tab(), site)


RUN_JAVASCRIPT = """
window.replies = arg.replies;
window.confirm = () => true;
const text = `${arg.code}\\nexport const state = chat.state;`;
const { state } = await import(URL.createObjectURL(new Blob([text], { type: 'text/javascript' })));
return [state.error?.message ?? null, state.messages];
"""
RUN_PYTHON = """
tabside.load_language_model = lambda *_, **__: asyncio.sleep(0, scripted_model(arg["replies"]))
names = {"input": lambda _: "y"}
await eval_code_async(arg["code"], names)
names["chat"].messages
"""


@pytest.mark.parametrize(
    ("demo", "replies"),
    [("Chat", ["Hi."]), ("Tools", [ORDER, "Done."]), ("Schema", [json.dumps(PERSON)]), ("UI", [json.dumps(CARD)])],
)
def test_the_code_on_screen_runs_in_both_languages(scripted, python, demo, replies):
    request = 'It\'s "odd" \\ `text`,\n\ton ${two} lines 🙂'
    page = open_demo(scripted, demo, replies[-1:])
    send(page, request)
    expect(page.locator("#stats")).to_contain_text(re.compile(r"\d s"))
    error, from_javascript = scripted.run(RUN_JAVASCRIPT, {"code": code(page, "JavaScript"), "replies": replies})
    in_snake_case = json.loads(json.dumps(replies).replace("toolCalls", "tool_calls"))
    from_python = python.run(RUN_PYTHON, {"code": code(page, "Python"), "replies": in_snake_case})
    assert error is None
    for messages in (from_javascript, from_python):
        assert (messages[0]["content"], messages[-1]["text"]) == (request, replies[-1])
        assert [call["status"] for call in messages[1]["toolCalls"]] == ["completed"] * (demo == "Tools")


def test_the_minimal_page_streams_stops_and_answers_again(new_tab, server):
    page = new_tab(url="about:blank").page
    served = page.request.get(f"{server.url}/models/index.json").json()["models"][0]["url"]
    page.goto(f"{server.url}/models/index.json")
    html = re.sub(r"'models/.*\.gguf'", f"'/models/{served}'", (ROOT / "web/minimal.html").read_text())
    page.set_content(html.replace('src="dist', 'src="/dist'))
    for _ in range(2):
        page.get_by_role("button", name="Ask").click()
        expect(page.locator("#answer")).not_to_be_empty(**SLOW)
        page.get_by_role("button", name="Stop").click()
        stopped = page.locator("#answer").text_content()
        page.evaluate("model.then((loaded) => loaded.countInputTokens([{ role: 'user', content: 'queued' }]))")
        assert page.locator("#answer").text_content() == stopped

"""Chromium's real Prompt API bindings. Its headless shell has a model that echoes its input, a second a prompt."""

import shutil

import pytest

from tests.support.media_files import encoded, extensible_wav, image
from tests.support.scripted_engines import prepare

SHELL = shutil.which("chromium-headless-shell")
pytestmark = pytest.mark.skipif(not SHELL, reason="Only chromium-headless-shell has the echo model.")


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = prepare(new_module_tab(executable=SHELL, flags=["--enable-features=AIPromptAPIToolUse"]), site)
    tab.page.click("html")
    tab.run("window.events = { downloadRequired() {} }")
    return tab


def test_detection_downloads_nothing_and_a_run_needs_consent(tab):
    report, refused, after = tab.run("""
        const declared = [{ name: 'a', description: 'a', inputSchema: object() }];
        return [await detectChromeToolsCapabilities({ schemaFinalization: 'after-tool-planning' }, declared),
            await run(experimental_chrome(), input('hi')), await LanguageModel.availability()]""")
    assert report["nativeInterface"] == {"languageModel": True, "constructors": True, "toolsDictionary": True}
    assert report["adapter"] == {
        "supported": True,
        "reason": None,
        "structuredOutput": True,
        "ui": True,
        "media": False,
        "schemaFinalization": "after-tool-planning",
    }
    assert (report["model"], report["inference"]) == ({"availability": "downloadable"}, "unknown")
    assert [tool["name"] for tool in report["options"]["tools"]] == ["a"]
    assert (refused["code"], after) == ("MODEL_DOWNLOAD_REQUIRED", "downloadable")


def test_text_media_and_typed_tools_reach_the_model(tab):
    files = [
        ("image", encoded(image("JPEG", progressive=True)), "image/jpeg"),
        ("image", encoded(image("WEBP", lossless=True)), "image/webp"),
        ("audio", encoded(extensible_wav()), "audio/wav"),
    ]
    text, media, called, replayed = tab.run(
        """const tools = [tool('weather', { city: { type: ['string', 'null'] } }, 'Args: {"city":"Oslo"}')];
        const content = [{ type: 'text', text: 'see' }, ...arg.map((file) => inline(...file))];
        const history = ['go', ...exchange('h1', 'weather', { city: null }, 'rain'),
            ...exchange('h2', 'weather', {}, { error: 'down' })];
        return Promise.all([
            run(experimental_chrome({ events }),
                input([{ role: 'system', content: 'S.' }, 'a', { role: 'assistant', content: 'b' }, 'c\\ud800'])),
            run(experimental_chrome({ events, media: { images: {}, audio: {}, resolve: resolver() } }),
                input({ role: 'user', content })),
            run(experimental_chrome_tools({ events }), input('<GenerateSimpleToolCalls>go', { tools })),
            run(experimental_chrome_tools({ events }), input(history, { tools })),
        ])""",
        files,
    )
    assert text["text"].endswith("\nS.abc\ufffd")
    assert text["usage"]["inputTokens"] == len("S.abc\ufffd".encode())
    assert media["text"].endswith("\nsee<image><image><audio>")
    assert called["calls"] == [{"id": "call_1", "name": "weather", "arguments": {"city": "Oslo"}}]
    assert (replayed["text"].count("<tool-call>"), replayed["text"].count("<tool-response>")) == (2, 2)
    assert all(word in replayed["text"] for word in ("h1", "rain", "h2", "down"))


def test_what_does_not_fit_or_is_not_spoken_fails(tab):
    results = tab.run("""const transport = experimental_chrome({ events }), long = 'x'.repeat(1200);
        return Promise.all([
            run(transport, input(long)),
            run(transport, input([long, { role: 'assistant', content: 'a' }, 'b'])),
            run(experimental_chrome({ events, outputLanguage: 'ja' }), input('a')),
            run(experimental_chrome({ events, media: { inputLanguages: ['not a tag'] } }), input('a')),
        ])""")
    codes = ["CONTEXT_OVERFLOW", "CONTEXT_OVERFLOW", "PLATFORM_UNSUPPORTED", "FEATURE_UNSUPPORTED"]
    assert [result["code"] for result in results] == codes


def test_a_model_counts_continues_and_never_forgets_silently(tab):
    size, count, first, second = tab.run("""
        const model = await loadLanguageModel(undefined, { engine: 'chrome' });
        const messages = [{ role: 'system', content: 'S' }, { role: 'user', content: 'x'.repeat(300) }];
        const count = await model.countInputTokens(messages);
        const first = await model.generate(messages).result();
        const second = await model.generate([...messages, ...first.newMessages,
            { role: 'user', content: 'y'.repeat(600) }]).result();
        await model.unload();
        return [model.contextSize, count, first, second]""")
    assert (size, count, first["usage"]["inputTokens"], first["stopReason"]) == (1000, 301, 301, "complete")
    assert second["stopReason"] == "contextLimit"


def test_without_the_flag_tools_are_refused_rather_than_ignored(new_tab, site):
    report, result = prepare(new_tab(executable=SHELL), site).run("""
        const transport = experimental_chrome_tools({ events: { downloadRequired() {} } });
        return [await detectChromeToolsCapabilities(), await run(transport, input('go', { tools: [tool('a')] }))]""")
    assert (report["adapter"]["supported"], report["nativeInterface"]["constructors"]) == (False, False)
    assert result["code"] == "FEATURE_UNSUPPORTED"

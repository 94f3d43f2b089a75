"""The async API, on the scripted model."""

import asyncio
import subprocess
import sys
import threading
import traceback
from types import SimpleNamespace

import pytest

import tabside
from tabside._api.display import notebook_progress
from tabside._loading import LOAD_CHECKS
from tabside._options import NOTIFICATIONS, option_checks
from tabside.testing import scripted_model
from tests.support import ROOT

HANGS = {"text": "So far", "hang": True}


def test_every_public_name_exists_and_none_is_imported_early():
    assert sorted(" ".join(tabside._HOMES.values()).split()) == sorted(tabside.__all__)
    assert all(getattr(tabside, name) and getattr(tabside.sync, name) for name in tabside.__all__)
    probe = "import sys, tabside; print([name for name in sys.modules if name.startswith('tabside.')])"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT / "py", text=True).strip() == "[]"


def test_the_typed_options_are_those_that_the_core_takes():
    assert set(tabside.GenerateOptions.__annotations__) == {*option_checks(str), *NOTIFICATIONS, "cancel_event"}
    assert set(tabside.LoadOptions.__annotations__) == {*LOAD_CHECKS, "on_progress", "cancel_event"}


async def test_a_real_model_needs_a_browser():
    with pytest.raises(tabside.TabsideError, match="need a browser.*scripted_model") as caught:
        await tabside.load_language_model("HuggingFaceTB/SmolLM2-360M-Instruct")
    assert caught.value.code == "PLATFORM_UNSUPPORTED"


async def test_a_stream_is_lazy_and_its_partial_values_are_snapshots():
    model, heard = scripted_model([{"text": ['{"a": ["x', 'y", 1', "]}"]}]), []
    stream = model.generate_stream("Go", structured_output=dict, on_partial=heard.append)
    await asyncio.sleep(0)
    assert not model.requests
    values = [event.value async for event in stream if event.type == "partial"]
    assert values == heard == [{"a": ["x"]}, {"a": ["xy"]}, {"a": ["xy", 1]}]
    assert (await stream.result()).output == values[-1]
    assert [event async for event in stream] == []


async def by_break(model):
    stream = model.generate_stream("Go")
    async for event in stream:
        if event.type == "text":
            break
    assert (await stream.result()).stop_reason == "cancelled"


async def by_exception(model):
    stream = model.generate_stream("Go")
    with pytest.raises(KeyError):
        async for event in stream:
            {"round_start": 1}[event.type]
    assert (await stream.result()).stop_reason == "cancelled"


async def by_leaving_the_block(model):
    async with model.generate_stream("Go") as stream:
        await anext(stream)
    assert (await stream.result()).stop_reason == "cancelled"


async def by_dropping(model):
    await anext(model.generate_stream("Go"))


async def by_cancelling_the_task(model):
    began = asyncio.Event()
    task = asyncio.ensure_future(model.generate("Go", on_text=lambda _: began.set()))
    await began.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def by_a_listeners_exception(model):
    with pytest.raises(ZeroDivisionError):
        await model.generate("Go", on_text=lambda _: 1 / 0)


@pytest.mark.parametrize(
    "stop",
    [by_break, by_exception, by_leaving_the_block, by_dropping, by_cancelling_the_task, by_a_listeners_exception],
)
async def test_every_way_of_leaving_stops_generation(stop):
    model = scripted_model([HANGS, "Next"])
    async with asyncio.timeout(10):
        await stop(model)
        assert (await model.generate("Again")).text == "Next"


@pytest.mark.parametrize("kind", [asyncio.Event, threading.Event])
async def test_a_cancel_event_gives_the_work_so_far(kind):
    model, early, late = scripted_model([HANGS, HANGS]), kind(), kind()
    result = await model.generate("Go", cancel_event=early, on_text=lambda _: early.set())
    assert (result.text, result.stop_reason) == ("So f", "cancelled")
    assert (await model.generate("Go", cancel_event=early)).rounds == []
    loop = asyncio.get_running_loop()
    result = await model.generate("Go", cancel_event=late, on_text=lambda _: loop.call_soon(late.set))
    assert result.stop_reason == "cancelled" and result.text


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"max_tokens": 3}, "UNKNOWN_OPTION", "max_tokens"),
        ({"temprature": None}, "UNKNOWN_OPTION", "temperature"),
        ({"on_text": asyncio.sleep}, "INVALID_OPTION", "plain function"),
        ({"cancel_event": True}, "INVALID_OPTION", "threading.Event"),
        ({"structured_output": "json"}, "INVALID_SCHEMA", "neither a JSON Schema nor a type"),
        ({"structured_output": tabside.StructuredOutput(int, -1)}, "INVALID_OPTION", "max_correction_attempts"),
    ],
)
async def test_bad_options_are_refused(options, code, cause):
    with pytest.raises(tabside.TabsideError, match=cause) as caught:
        await scripted_model([]).generate("Go", **options)
    assert caught.value.code == code


async def test_a_traceback_holds_the_users_frames_alone():
    def divide():
        return 1 / 0

    model = scripted_model([{"tool_calls": [{"name": "divide"}]}])
    with pytest.raises(tabside.GenerationError) as caught:
        await model.generate("Go", tools=[divide], tool_error_behavior="stop")
    text = "".join(traceback.format_exception(caught.value))
    assert "tabside.GenerationError: The tool 'divide' failed" in text
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert text.count('File "') == text.count(f'File "{__file__}"') == 2, text


async def test_a_model_is_a_transport_and_a_transport_is_a_model():
    inner = scripted_model(["One", "Two"])
    run = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Hi"}], "tools": []}
    events = [event async for event in inner.transport(temperature=0).send(run)]
    assert [event.get("delta") for event in events] == [None, None, "One", None, None]
    assert inner.requests[0].sampling == {"temperature": 0}
    async with await tabside.load_language_model(inner.transport()) as outer:
        assert (await outer.generate("Hi")).text == "Two"


async def test_counting_preparing_and_unloading():
    async with scripted_model([], context_size=99) as model:
        assert (model.context_size, await model.count_input_tokens("12345678")) == (99, 3)
        await model.prepare("Hi")
    with pytest.raises(tabside.TabsideError, match="MODEL_UNLOADED"):
        await model.generate("Hi")


async def test_a_result_shows_tidily_and_its_text_stays_text():
    def look():
        return "<i>"

    result = await scripted_model([{"tool_calls": [{"name": "look"}]}, "<img src=x>"]).generate("Go", tools=[look])
    assert repr(result).startswith("GenerationResult(text='<img src=x>', stop_reason='complete', tool_calls=[")
    html = result._repr_html_()
    assert "look({}) → &lt;i&gt;" in html and "&lt;img src=x&gt;" in html and "<img" not in html


def test_a_notebook_shows_one_bar_that_changes_only_when_it_must(monkeypatch):
    updates = []
    handle = SimpleNamespace(update=lambda bundle, raw: updates.append(bundle["text/html"]))
    display = SimpleNamespace(display=lambda *_, **__: handle)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=object, display=display))
    report = notebook_progress()
    for fraction in (0.5, 0.501):
        report(tabside.LoadProgress("fetch", total_bytes=386_000_000, fraction=fraction))
    assert updates == ['<progress value="0.50"></progress> Downloading · 386 MB']

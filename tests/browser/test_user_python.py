"""The wheel in stock Pyodide, installed by micropip, on a page and in a worker."""

import zipfile
from contextlib import contextmanager

import pytest

from tests.support import DIST, scripted_engines
from tests.support.answer import ANSWER, QUESTION
from tests.support.tab import ScriptError
from tests.support.tiny_onnx import write_tiny_onnx
from tests.support.user_python import UserPython, ask_example

CDN = "https://cdn.jsdelivr.net/npm/"
ASK = f"(await model.generate({QUESTION!r}, temperature=0, max_tokens_per_round=8)).text"


@pytest.fixture(scope="module")
def homes(new_module_tab, site):
    opened = {}

    def get(where):
        if where not in opened:
            tab = new_module_tab()
            # Set before any engine runs: Playwright can wait for ever to give a route to a worker that was ended.
            tab.page.context.route(f"{CDN}**", serve_cdn)
            scripted_engines.install(tab.page.context)
            opened[where] = UserPython(tab, site, where)
        return opened[where]

    return get


@pytest.fixture(params=["page", "worker"])
def python(request, homes, new_module_tab):
    yield homes(request.param)
    new_module_tab.check()


@pytest.fixture
def on_page(homes, new_module_tab):
    yield homes("page")
    new_module_tab.check()


@pytest.fixture(scope="module")
def answer(new_module_tab, tiny_url):
    """What the JavaScript API says."""
    return new_module_tab().run(ANSWER, tiny_url)


def serve_cdn(route):
    headers = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
    route.fulfill(path=DIST / "vendor" / route.request.url.removeprefix(CDN), headers=headers)


@contextmanager
def cdn(python):
    """Within the block tabside has its default assets. Gives the paths asked of the CDN."""
    asked, context = [], python.tab.page.context

    def note(request):
        if request.url.startswith(CDN):
            asked.append(request.url.removeprefix(CDN))

    python.run("tabside.configure(assets_url='')")
    context.on("request", note)
    try:
        yield asked
    finally:
        context.remove_listener("request", note)
        python.run("tabside.configure(assets_url='/dist')")


def test_the_wheel_is_small_and_pure():
    [wheel] = DIST.glob("wheels/tabside_browser-*-py3-none-any.whl")
    assert wheel.stat().st_size <= 300_000
    assert "tabside/py.typed" in zipfile.ZipFile(wheel).namelist()


def test_a_real_engine_answers_as_in_javascript_with_no_second_python(python, site, tiny_url, answer):
    site.requests.clear()
    text, phases, engine = python.run(
        f"""
        progress = []
        async with await tabside.load_language_model(arg, on_progress=progress.append) as model:
            text = {ASK}
        text, [step.phase for step in progress], model.info.engine
        """,
        tiny_url,
    )
    assert (text, engine) == (answer, "wllama")
    assert phases[0] == "fetch" and phases[-1] == "ready"
    assert all(path.startswith(("/dist/vendor/", "/files/")) for path in site.requests)


def test_leaving_a_loop_or_cancelling_a_task_stops_a_real_engine(python, tiny_url, answer):
    reason, tokens, cancelled, text = python.run(
        f"""
        from typing import Annotated

        async with await tabside.load_language_model(arg, context_size=4096) as model:
            endless = dict(temperature=0, structured_output=Annotated[list[int], {{"minItems": 1500}}])
            stream = model.generate_stream("Count", **endless)
            async for event in stream:
                if event.type == "text":
                    break
            stopped = await stream.result()
            began = asyncio.Event()
            task = asyncio.ensure_future(model.generate("Count", on_text=lambda _: began.set(), **endless))
            await began.wait()
            task.cancel()
            text = {ASK}
        stopped.stop_reason, stopped.usage.output_tokens, task.cancelled(), text
        """,
        tiny_url,
    )
    assert (reason, cancelled, text) == ("cancelled", True, answer)
    assert tokens < 1500


def test_tools_and_typed_answers_are_constrained_on_a_real_engine(on_page, tiny_url):
    on_page.run(
        """
        from dataclasses import dataclass
        from typing import Literal

        @dataclass
        class Verdict:
            ok: bool
            size: Literal["small", "large"]

        seen = []
        async def pick(side: Literal["left", "right"]) -> str:
            "Pick a side."
            try:
                await model.generate("Again")
            except tabside.TabsideError as error:
                seen.append((side, error.code))
            return side

        async with await tabside.load_language_model(arg) as model:
            called = await model.generate("Go", tools=[pick], tool_choice="required", max_rounds=1, temperature=0)
            typed = await model.generate("Go", structured_output=Verdict, temperature=0)
        assert seen[0] == (called.tool_calls[0].arguments["side"], "MODEL_BUSY"), seen
        assert type(typed.output) is Verdict and type(typed.output.ok) is bool, typed
        """,
        tiny_url,
    )


def test_a_model_loads_from_a_path_and_a_dropped_one_is_closed(on_page, tiny_url, answer):
    before = set(on_page.tab.page.workers)
    text = on_page.run(
        f"""
        from pathlib import Path
        from pyodide.http import pyfetch
        Path("local.gguf").write_bytes(await (await pyfetch(arg)).bytes())
        model = await tabside.load_language_model("local.gguf")
        {ASK}
        """,
        tiny_url,
    )
    assert text == answer
    worker = next(worker for worker in on_page.tab.page.workers if worker not in before)
    with worker.expect_event("close", timeout=20_000):
        on_page.run("import gc; del model; await asyncio.sleep(0); gc.collect()")


def test_the_default_assets_are_the_pinned_builds_on_a_cdn(on_page, tiny_url, answer):
    with cdn(on_page) as asked:
        text = on_page.run(f"async with await tabside.load_language_model(arg) as model: text = {ASK}\ntext", tiny_url)
    assert text == answer
    assert asked and all(path.startswith("@wllama/wllama@") for path in asked)


def test_automatic_choice_passes_over_chrome_and_goes_on(python, site, tiny_gguf):
    chosen = python.run(
        "tabside.configure(hub_url='/hub'); next(v for v in (await tabside.list_models()).automatic if not v.reason)"
    )
    site.mount(f"/hub/{chosen['model']}-GGUF/resolve/main/smollm2-360m-instruct-q8_0.gguf", tiny_gguf)
    info, cached, left = python.run(
        """
        async with await tabside.load_language_model() as model:
            cached = [one for one in await tabside.list_cached_models() if one.model == model.info.model]
        await tabside.delete_cached_model(cached[0])
        model.info, cached, [one.model for one in await tabside.list_cached_models()]
        """
    )
    assert (info["engine"], info["model"]) == ("wllama", chosen["model"])
    assert info["passed_over"][0]["engine"] == "chrome" and "Chrome" in info["passed_over"][0]["reason"]
    assert cached[0]["bytes"] == tiny_gguf.stat().st_size and chosen["model"] not in left


def test_a_failed_load_has_a_short_traceback_and_a_public_class(python):
    with pytest.raises(ScriptError) as caught:
        python.run("await tabside.load_language_model('/files/absent.gguf')")
    assert caught.value.code == "DOWNLOAD_FAILED"
    assert "_RemoteError" not in str(caught.value) and "_port" not in str(caught.value)


def test_the_blocking_api_streams_and_waits_in_tools(python, tiny_url, answer):
    text, streamed, waited = python.run(
        f"""
        import threading
        from tabside import sync

        with sync.load_language_model(arg) as model:
            with model.generate_stream({QUESTION!r}, temperature=0, max_tokens_per_round=8) as stream:
                streamed = "".join(event.text for event in stream if event.type == "text")
                text = stream.result().text

        stop, waited = threading.Event(), []
        def slow(*, context):
            waited.append(context.cancel_event.wait(0.001))
            stop.set()
            waited.append(context.cancel_event.wait())
        scripted = sync.LanguageModel(scripted_model([{{"tool_calls": [{{"name": "slow"}}]}}]))
        waited.append(scripted.generate("Go", tools=[slow], cancel_event=stop).stop_reason)
        while len(waited) < 3:
            await asyncio.sleep(0)
        text, streamed, sorted(map(str, waited))
        """,
        tiny_url,
    )
    assert text == streamed == answer
    assert waited == ["False", "True", "cancelled"]


def test_javascript_values_from_a_tool_become_plain(python):
    output = python.run(
        """
        import js
        def fetch():
            found = js.JSON.parse('{"a": [null, {"b": null}]}')
            return {"proxy": found, "converted": found.to_py(), "big": js.BigInt("12345678901234567890123")}
        result = await scripted_model([{"tool_calls": [{"name": "fetch"}]}, "Done"]).generate("Go", tools=[fetch])
        repr(result.new_messages[1]["output"])
        """
    )
    plain = {"a": [None, {"b": None}]}
    assert output == repr({"proxy": plain, "converted": plain, "big": 12345678901234567890123})


def test_media_is_given_as_bytes(python):
    part = python.run(
        """
        import struct, zlib
        def chunk(kind, data):
            return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        png = b"\\x89PNG\\r\\n\\x1a\\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
        png += chunk(b"IDAT", zlib.compress(b"\\0\\0")) + chunk(b"IEND", b"")
        model = scripted_model(["A dot"], capabilities=["image"])
        await model.generate([{"role": "user", "content": [{"type": "image", "source": png}]}], media={"images": {}})
        model.requests[0].messages[-1]["content"][0]
        """
    )
    assert (part["type"], part["mime_type"]) == ("image", "image/png")


def test_pydantic_is_optional_and_gives_instances(homes):
    python = homes("worker")
    assert not python.run("import importlib.util; bool(importlib.util.find_spec('pydantic'))")
    python.install_pydantic()
    output = python.run(
        """
        import pydantic
        class Count(pydantic.BaseModel):
            n: int = pydantic.Field(gt=0)
            note: str | None
        model = scripted_model(['{"n": 9007199254740993, "note": null}'])
        repr((await model.generate("Count", structured_output=Count)).output)
        """
    )
    assert output == "Count(n=9007199254740993, note=None)"


def test_without_stack_switching_or_eval_the_async_api_works_and_sync_says_why(new_tab, serve, tiny_url, answer):
    site = serve({"Content-Security-Policy": "script-src 'self' blob: 'wasm-unsafe-eval'"})
    tab = new_tab(url=site.url)
    tab.run("delete WebAssembly.Suspending; delete WebAssembly.promising")
    python = UserPython(tab, site)
    assert python.run(f"model = await tabside.load_language_model(arg); {ASK}", tiny_url) == answer
    with pytest.raises(ScriptError, match=r"lacks JavaScript Promise Integration.*await tabside\.load_language_model"):
        python.run("tabside.sync.load_language_model(arg)", tiny_url)


def test_chrome_is_reached_from_the_page_and_missed_in_a_worker(on_page, homes):
    on_page.tab.run("(await import('/scripted/chrome-script.js')).scriptChrome(['From Chrome', 'Again'])")
    code = """
        run = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Hi"}], "tools": []}
        events = [event async for event in tabside.experimental_chrome(output_language="en").send(run)]
        async with await tabside.load_language_model(engine="chrome") as model:
            text = (await model.generate("Hi")).text
        report = await tabside.detect_chrome_tools_capabilities([tabside.define_tool("clock")])
        "".join(event.get("delta", "") for event in events), text, report["adapter"]["supported"]
    """
    assert on_page.run(code) == ["From Chrome", "Again", True]
    on_page.tab.run("delete window.LanguageModel")
    with pytest.raises(ScriptError) as caught:
        homes("worker").run(code)
    assert caught.value.code in ("PROMPT_API_MISSING", "PLATFORM_UNSUPPORTED")


def test_an_applications_webllm_engine_outlives_the_transport_that_named_it(on_page):
    on_page.tab.run("""
        const { scriptWebLlm, createWebLlmEngine } = await import('/scripted/webllm-script.js');
        scriptWebLlm(['From WebLLM']);
        window.engine = await createWebLlmEngine();""")
    text = on_page.run("""
        import gc, js
        async with await tabside.load_language_model(tabside.experimental_webllm(engine=js.engine)) as model:
            gc.collect()
            text = (await model.generate("Hi")).text
        text
    """)
    assert text == "From WebLLM"


def test_the_pyscript_example_runs_a_model_with_no_other_host(new_tab, tiny_gguf, tmp_path):
    shown = ask_example(new_tab(), tiny_gguf, tmp_path, 60)
    assert shown["status"].startswith("Stopped") and shown["status"].endswith("on wllama"), shown


def test_the_engine_api_runs_transformers_js_from_a_cdn(homes, site):
    python = homes("worker")
    write_tiny_onnx(site.folder / "python/tiny/resolve/main")
    with cdn(python) as asked:
        kinds, state = python.run("""
            preset = tabside.smollm2_360m | {"model": {"model_id": "python/tiny"}, "dtype": "fp32"}
            async with tabside.create_engine(**preset, weights_base_url="/files") as engine:
                events = engine.generate([{"role": "user", "text": "Hi"}], max_new_tokens=3)
                kinds = [event.kind async for event in events]
            kinds, engine.state
        """)
    assert (set(kinds[:-1]), kinds[-1], state) == ({"token"}, "usage", "disposed")
    assert any(path.startswith("@huggingface/transformers@") for path in asked)

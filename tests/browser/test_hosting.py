"""The library works wherever it is put: on another origin, under a sub-path and under a strict policy."""

import pytest
from starlette.responses import HTMLResponse, Response

from tabside.cli.pack import pack
from tabside.cli.server import ISOLATED
from tests.support import DIST, scripted_engines
from tests.support.answer import ANSWER
from tests.support.manual import blocks
from tests.support.site import Site

CDN = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
STRICT = {"Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'"}


@pytest.fixture(scope="module")
def expected(module_tab, tiny_url):
    return module_tab.run(ANSWER, tiny_url)


def library_requests(site):
    return [path for path in site.requests if path.startswith("/dist/")]


@pytest.mark.parametrize("headers", [{}, ISOLATED], ids=["plain", "isolated"])
def test_script_tag_from_another_origin(new_tab, serve, tiny_url, expected, headers):
    site, cdn = serve(headers), serve(CDN)
    tab = new_tab(url=site.write("cdn.html", f'<script src="{cdn.url}/dist/tabside.global.js"></script>'))
    assert tab.run(ANSWER, tiny_url) == expected
    assert library_requests(site) == []


@pytest.mark.parametrize("engine", ["transformers", "webllm"])
def test_the_other_engines_from_a_sub_path_of_another_origin(new_tab, serve, tiny_checkpoint, tmp_path, engine):
    """The page is isolated, so ONNX Runtime starts threads, each a worker from a script that is not of this origin."""
    site, cdn = serve(), serve(CDN)
    script = f'<script src="{cdn.mount("/lib@1/dist", DIST)}/tabside.global.js"></script>'
    tab = new_tab(url=site.write("engines.html", script), webgpu=True)
    if engine == "webllm":
        scripted_engines.install(tab.page.context)
        tab.run("(await import('/scripted/webllm-script.js')).scriptWebLlm(['Hi'])")
    folder = "/scripted/model" if engine == "webllm" else site.mount("/m", pack(str(tiny_checkpoint), tmp_path, "onnx"))
    assert tab.run(ANSWER.replace("(arg)", f"(arg, {{ engine: '{engine}', numThreads: 2 }})"), f"{folder}/")
    assert library_requests(site) == library_requests(cdn) == []


def test_module_under_a_sub_path(new_tab, serve, tiny_url, expected):
    site = serve()
    url = site.mount("/deep/v 1", DIST)
    tab = new_tab(url=site.url)
    assert tab.run(f"const tabside = await import('{url}/tabside.js'); {ANSWER}", tiny_url) == expected
    assert library_requests(site) == []


def test_assets_apart_from_the_script(new_tab, serve, tiny_url, expected):
    site, cdn = serve(), serve(CDN)
    tab = new_tab(site)
    assert tab.run(f"tabside.configure({{ assetsUrl: '{cdn.url}/dist' }}); {ANSWER}", tiny_url) == expected
    assert "/dist/worker.js" in cdn.requests
    assert "/dist/worker.js" not in site.requests


def test_strict_policy_on_the_page(new_tab, serve, tiny_url, expected):
    site = serve()
    url = site.route(
        "/strict", lambda _: HTMLResponse('<script src="/dist/tabside.global.js"></script>', headers=STRICT)
    )
    assert new_tab(url=url).run(ANSWER, tiny_url) == expected


def test_wllama_needs_blob_workers_when_the_assets_carry_the_policy_too(new_tab, serve, tiny_url, expected):
    headers = {name: f"{policy}; worker-src 'self' blob:" for name, policy in STRICT.items()}
    assert new_tab(serve(ISOLATED | headers)).run(ANSWER, tiny_url) == expected


def test_transformers_runs_when_the_assets_carry_the_policy_too(new_tab, serve, tiny_checkpoint, tmp_path):
    site = serve(ISOLATED | STRICT)
    url = site.mount("/model", pack(str(tiny_checkpoint), tmp_path, "onnx"))
    assert new_tab(site).run(ANSWER.replace("(arg)", "(arg, { engine: 'transformers' })"), f"{url}/")


@pytest.mark.parametrize("format", ["gguf", "onnx"])
def test_the_manual_s_service_worker_lets_a_page_answer_offline(new_tab, tiny_checkpoint, tmp_path, format):
    [worker] = [block.code for block in blocks("js") if "respondWith" in block.code]
    with Site(tmp_path) as site:
        site.mount("/tabside", DIST)
        site.route("/offline.js", lambda _: Response(worker, media_type="text/javascript"))
        model = site.mount("/model", pack(str(tiny_checkpoint), tmp_path, format)) + "/"
        tab = new_tab(url=site.write("app.html", '<script src="/tabside/tabside.global.js"></script>'))
        tab.run("navigator.serviceWorker.register('/offline.js'); await navigator.serviceWorker.ready")
        tab.page.reload()
        online = tab.run(ANSWER, model)
    tab.page.reload()
    assert tab.run(ANSWER, model) == online

"""What the page and its workers send during a whole workflow."""

from urllib.parse import unquote

from starlette.responses import Response

from tabside.cli.server import ISOLATED
from tests.support.sweep import sweep_tab

SECRET = "my-private-words"

WORKFLOW = """
await listModels();
for (const name of ['wllama', 'transformers', 'webllm', 'chrome']) {
  const model = await subjects[name].load();
  const { end, error } = await start(model, { ...subjects[name], text: arg }).outcome;
  if (end !== 'complete') throw error;
  const chat = createChat({ model, system: arg, maxTokensPerRound: 4 });
  await chat.send(arg);
  await chat.dispose();
  await model.unload();
}
await listCachedModels();
"""


def test_no_request_leaves_the_origin_or_holds_a_prompt(new_tab, serve, tiny_url):
    """The policy also covers what a recorder cannot see, such as a socket: the browser reports any attempt."""
    policy = "default-src 'self' blob: data: 'unsafe-eval' 'unsafe-inline'; report-uri /violation"
    site = serve(ISOLATED | {"Content-Security-Policy": policy})
    site.route("/violation", lambda _: Response(status_code=204))
    tab, requests = new_tab(site, webgpu=True), []
    tab.page.context.on("request", lambda request: requests.append(request))
    sweep_tab(tab, site, tiny_url).run(WORKFLOW, SECRET, timeout=120)

    urls = [request.url for request in requests]
    for fetched_by_a_worker in ("library.bin", "tiny.gguf", "wllama.wasm", ".onnx", "mlc-chat-config.json"):
        assert any(fetched_by_a_worker in url for url in urls)
    assert [url for url in urls if not url.startswith((f"{site.url}/", f"blob:{site.url}/", "data:"))] == []
    assert {(request.method, request.post_data_buffer) for request in requests} <= {("GET", None), ("HEAD", None)}
    assert not any(SECRET in unquote(f"{request.url} {request.headers}") for request in requests)
    assert "/violation" not in site.requests

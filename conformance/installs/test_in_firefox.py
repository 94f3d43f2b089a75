"""Playwright cannot drive a stock Firefox, so the page runs by itself and posts its outcome."""

import json
import shutil
import subprocess
from queue import Queue

import pytest
from starlette.responses import Response

from tabside.cli.pack import pack
from tabside.cli.server import ISOLATED
from tests.support.answer import ANSWER

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PAGE = """<script src="/dist/tabside.global.js"></script><script>
(async (arg) => { BODY })(MODEL)
  .catch((error) => `${error.code}: ${error.message}`)
  .then((body) => fetch('/outcome', { method: 'POST', body }));
</script>"""


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
@pytest.mark.parametrize("headers", [{}, ISOLATED], ids=["plain", "isolated"])
@pytest.mark.parametrize(("format", "dtype", "entry"), [("gguf", "f32", "model-f32.gguf"), ("onnx", "fp32", "")])
def test_firefox_gives_chromiums_answer(serve, tiny_checkpoint, tmp_path, expected, headers, format, dtype, entry):
    site, outcomes = serve(headers), Queue()

    async def record(request):
        outcomes.put((await request.body()).decode())
        return Response()

    site.route("/outcome", record)
    model = site.mount("/model", pack(str(tiny_checkpoint), tmp_path, format, dtype))
    url = site.write("firefox.html", PAGE.replace("BODY", ANSWER).replace("MODEL", json.dumps(f"{model}/{entry}")))
    (profile := tmp_path / "profile").mkdir()
    with subprocess.Popen([FIREFOX, "--headless", "--no-remote", "--profile", profile, url]) as firefox:
        try:
            assert outcomes.get(timeout=120) == expected
        finally:
            firefox.terminate()

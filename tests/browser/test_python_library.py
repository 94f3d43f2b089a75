"""The trimmed Python library holds all that the core can import, and a broken one fails at once."""

import pytest
from starlette.responses import Response

from tests.support.tab import ScriptError

WORKER = """
import { startPython } from './worker/start-python.ts';
onunhandledrejection = (event) => event.preventDefault();
onmessage = ({ data }) =>
  startPython(data.base)
    .then((python) => postMessage({ value: python.runPython(data.code) }))
    .catch((error) => postMessage({ error: String(error.message) }));
"""
RUN = """
const worker = new Worker(arg.script, { type: 'module' });
worker.postMessage(arg);
const { data } = await new Promise((resolve) => { worker.onmessage = resolve; });
worker.terminate();
if (data.error) throw new Error(data.error);
return data.value;
"""
EXERCISE = """
import asyncio, datetime, importlib, jsonschema, sys, traceback, warnings, zipfile

names = zipfile.ZipFile(next(path for path in sys.path if path.endswith(".zip"))).namelist()
for name in names:
    if name.startswith("tabside/") and name.endswith(".pyc"):
        importlib.import_module(name.removesuffix(".pyc").removesuffix("/__init__").replace("/", "."))

# Each of these imports a module lazily, or from C.
datetime.datetime.strptime("2020", "%Y")
int("9" * 4000) ** 20 // 7 ** 9000
"é".encode("utf-16-le"), b"".decode("utf-8-sig"), "é".encode("idna")
warnings.warn("exercise")
try:
    sys.pth
except AttributeError:
    assert "Did you mean" in traceback.format_exc()

schema = {"$defs": {"day": {"type": "string", "format": "date"}}, "items": {"$ref": "#/$defs/day"}}
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
str(next(validator.iter_errors(["2020-13-01"])))
"""


@pytest.fixture(scope="module")
def script(site):
    return site.bundle(WORKER).removeprefix(site.url)


def test_lazy_imports_are_present(tab, site, script):
    assert "is not a 'date'" in tab.run(RUN, {"script": script, "base": f"{site.url}/dist/", "code": EXERCISE})


@pytest.mark.parametrize("name", ["pyodide.asm.wasm", "pyodide.asm.mjs", "rpds.wasm", "library.bin"])
def test_a_missing_file_is_named(new_tab, serve, script, name):
    broken = serve()
    broken.route(f"/dist/pyodide/{name}", lambda _: Response(status_code=404))
    tab = new_tab(broken)
    with pytest.raises(ScriptError, match=name):
        tab.run(RUN, {"script": script, "base": f"{broken.url}/dist/", "code": "1"}, timeout=30)

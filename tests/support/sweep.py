"""A page with sweep.js, one subject for each bridge, and a view into the Python worker."""

import json

from tests.support.scripted_engines import VISION, prepare
from tests.support.tiny_onnx import write_tiny_onnx_with
from tests.support.tiny_projector import write_tiny_projector

ENDS = {
    "cancel": {"cancelled"},
    "throw": {"CALLBACK_FAILED"},
    "unload": {"cancelled"},
    "killEngine": {"ENGINE_CRASHED"},
    "killPython": {"WORKER_CRASHED"},
}
"""How a struck run ends, unless the fault comes too late to matter."""

CASES = [
    (engine, fault)
    for engine in ("wllama", "transformers", "webllm", "chrome", "webllmOfTheApp")
    for fault in ENDS
    if fault != "killEngine" or engine not in ("chrome", "webllmOfTheApp")
]

SUBJECTS = """
Object.assign(window, await import('/scripted/sweep.js'));
const chrome = scriptChrome([], { otherwise: REPLY });
scriptWebLlm([], REPLY);
const small = { numThreads: 1, contextSize: 2048 };
let appEngine;
window.subjects = {
  scripted: { load: () => testing.scriptedModel(() => ({ text: REPLY }), { capabilities: ['image'] }), media: true },
  wllama: { load: () => loadLanguageModel(arg.tiny, { ...small, mmproj: '/files/sweep-mmproj.gguf' }), media: true },
  transformers: {
    load: () => loadLanguageModel('/files/sweep-onnx/', { ...small, engine: 'transformers', backend: 'wasm' }),
    media: true,
  },
  webllm: { load: () => loadLanguageModel(arg.vision), media: true },
  webllmOfTheApp: {
    async load() {
      appEngine ??= await createWebLlmEngine();
      return loadLanguageModel(experimental_webllm_tools({ engine: appEngine, toolPhase }));
    },
    media: true,
  },
  chrome: {
    load: () => loadLanguageModel(undefined, { engine: 'chrome' }),
    media: true,
    sessions: () => chrome.sessions.length - chrome.destroyed,
  },
};
"""

# The worker keeps Pyodide out of its globals, and hands it to `Object.assign` once.
_EXPOSE = """{ const { assign } = Object; Object.assign = (target, ...rest) => {
  if (rest[0]?.on_fatal) self.pyodide = target.public_api;
  return assign(target, ...rest);
}; }
"""
_CENSUS = """
import gc, json, sys
from pyodide.ffi import JsProxy
gc.collect()
sys._clear_internal_caches()
json.dumps({"blocks": sys.getallocatedblocks(), "proxies": sum(isinstance(one, JsProxy) for one in gc.get_objects())})
"""


def write_models(files):
    if not (files / "sweep-onnx").exists():
        write_tiny_projector(files / "sweep-mmproj.gguf")
        write_tiny_onnx_with("image", files / "sweep-onnx")


def sweep_tab(tab, site, tiny_url):
    """`tab` needs `webgpu=True`, and must not have started Python."""

    def exposed(route):
        real = route.fetch()
        route.fulfill(response=real, body=_EXPOSE + real.text())

    write_models(site.folder)
    prepare(tab, site).run(SUBJECTS, {"tiny": tiny_url, "vision": f"/scripted/{VISION}/"})
    tab.page.context.route("**/dist/worker.js", exposed)
    return tab


def in_python(tab, code):
    worker = [worker for worker in tab.page.workers if worker.url.endswith("/worker.js")][-1]
    return worker.evaluate("code => pyodide.runPython(code)", code)


def check_sweep(tab, engine, fault, sample=None):
    script = """
        for (const [name, other] of Object.entries(subjects)) {
          if (name !== arg.engine && other.model) await other.model.unload().then(() => delete other.model);
        }
        return sweep(subjects[arg.engine], arg.fault, arg.sample ?? undefined)"""
    ends = tab.run(script, {"engine": engine, "fault": fault, "sample": sample}, timeout=600)
    assert set(ends) - {"complete"} == ENDS[fault]


def growth(tab, script, warm_up, count):
    """What `script` leaves behind when `arg` is `count`, after a first go that fills the caches."""

    def census(times):
        tab.run(script, times, timeout=1200)
        page = tab.run("""
            const probe = await testing.scriptedModel([]);
            await probe.unload();
            return { objects: probe.host.objects.size, workers: workers.size, sessions: subjects.chrome.sessions() }""")
        return page | json.loads(in_python(tab, _CENSUS))

    before = census(warm_up)
    return {name: amount - before[name] for name, amount in census(count).items()}


RANDOM_CANCELS = """
let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const model = await subjects.scripted.load();
const ends = new Set();
for (let done = 0; done < arg; done++) {
  let left = random(16);
  const run = start(model, { media: done % 4 === 0, onCallback: () => left-- === 0 && run.generation.cancel() });
  ends.add((await run.outcome).end);
}
await model.unload();
if (`${[...ends].sort()}` !== 'cancelled,complete') throw new Error(`The runs ended as ${[...ends]}.`);
"""


def load_cycles(engine):
    return f"""for (let done = 0; done < arg; done++) {{
      const model = await subjects.{engine}.load();
      const {{ end, error }} = await start(model, subjects.{engine}).outcome;
      if (end !== 'complete') throw error;
      await model.unload();
    }}"""


def check_level(grown):
    """One leaked dictionary, task or closure for each run would be several blocks."""
    assert grown.pop("blocks") < 500
    assert grown == {"objects": 0, "workers": 0, "sessions": 0, "proxies": 0}

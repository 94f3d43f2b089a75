"""The built package in stock Firefox, which Playwright cannot drive: the page runs the checks and posts the results.

It needs `firefox-esr` or `firefox` on the PATH.
"""

import json
import queue
import shutil
import subprocess

import pytest
from starlette.responses import Response

from tabside.cli.server import ISOLATED
from tests.support import ROOT
from tests.support.sweep import write_models

PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # whatever is left on can find no host
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}

PAGE = """<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script type="module">
import { REPLY, start, sweep } from '/sweep.js';
import * as tabside from '/dist/tabside.js';
import { scriptedModel } from '/dist/testing.js';

const hello = [{ role: 'user', content: 'Hello' }];
const load = (source, options) => () => tabside.loadLanguageModel(source, { numThreads: 2, ...options });
const wllama = load('/files/tiny.gguf', { mmproj: '/files/sweep-mmproj.gguf' });
const transformers = load('/files/sweep-onnx/', { engine: 'transformers' });
const scripted = () => scriptedModel(() => ({ text: REPLY }), { capabilities: ['image'] });

async function workflow(load) {
  const subject = { load, media: true, model: await load() };
  const { end, error, toolCalls } = await start(subject.model, subject).outcome;
  if (error) throw error;
  const ends = [...(await sweep(subject, 'cancel', 2)), ...(await sweep(subject, 'throw', 1))];
  const { threads } = subject.model.info;
  await subject.model.unload();
  return { end, calls: toolCalls.length, ends, threads };
}

async function killed(load, fault) {
  const subject = { load };
  return sweep(subject, fault, 1).finally(() => subject.model.unload());
}

const checks = {
  browser: () => ({ agent: navigator.userAgent, stackSwitching: 'Suspending' in WebAssembly }),
  scripted: () => workflow(scripted),
  wllama: () => workflow(wllama),
  transformers: () => workflow(transformers),
  killed: async () => [...(await killed(wllama, 'killEngine')), ...(await killed(scripted, 'killPython'))],
  async deep() {
    const model = await scripted();
    const metadata = Array.from({ length: 290 }).reduce((inner) => [inner], 0);
    return (await model.generate([{ ...hello[0], metadata }]).result()).stopReason;
  },
  async element() {
    const chat = Object.assign(document.createElement('tabside-chat'), {
      options: { model: await scriptedModel(['Hi there']) },
    });
    document.body.append(chat);
    await chat.chat.send('Hello');
    return chat.chat.state.messages.at(-1).text;
  },
  async cache() {
    const listed = await tabside.listCachedModels();
    for (const model of listed) await tabside.deleteCachedModel(model);
    return [listed.length, (await tabside.listCachedModels()).length];
  },
};
const results = {};
for (const [name, check] of Object.entries(checks)) {
  const late = new Promise((_, reject) => setTimeout(reject, 90_000, new Error('It did not settle.')));
  results[name] = await Promise.race([check(), late]).catch((error) => `${error.code}: ${error.message}`);
}
fetch('/report', { method: 'POST', body: JSON.stringify(results) });
</script>"""

SETUPS = {"isolated": (ISOLATED, {}), "plain": ({}, {"javascript.options.wasm_js_promise_integration": False})}
"""The second has neither threads nor stack switching, like an older Firefox on a plain host."""


@pytest.fixture(scope="module", params=SETUPS)
def seen(request, serve, files, tiny_gguf, tmp_path_factory):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("Firefox is not installed.")
    headers, preferences = SETUPS[request.param]
    site, reports, profile = serve(headers), queue.Queue(), tmp_path_factory.mktemp("profile")

    async def report(posted):
        reports.put(await posted.json())
        return Response(status_code=204)

    write_models(files)
    site.route("/report", report)
    site.mount("/sweep.js", ROOT / "tests/support/sweep.js")
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in (PREFERENCES | preferences).items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [firefox, "--headless", "--no-remote", "--profile", profile, site.write("firefox.html", PAGE)]
    with subprocess.Popen(command) as process:
        try:
            results = reports.get(timeout=480)
        finally:
            process.terminate()
    print(json.dumps(results))
    return results | {"isolated": bool(headers), "requests": site.requests}


@pytest.mark.parametrize("engine", ["scripted", "wllama", "transformers"])
def test_tools_an_image_and_a_schema_with_cancels_and_throws(seen, engine):
    threads = None if engine == "scripted" else 2 if seen["isolated"] else 1
    ends = ["cancelled", "cancelled", "CALLBACK_FAILED"]
    assert seen[engine] == {"end": "complete", "calls": 1, "ends": ends, "threads": threads}


def test_wllama_needs_no_compatibility_build_even_without_stack_switching(seen):
    assert seen["isolated"] or not seen["browser"]["stackSwitching"]
    assert not any("compat" in path for path in seen["requests"])


def test_a_killed_worker_is_noticed(seen):
    assert seen["killed"] == ["ENGINE_CRASHED", "WORKER_CRASHED"]


def test_the_deepest_value_that_the_page_sends_fits_the_stack(seen):
    assert seen["deep"] == "complete"


def test_the_chat_element_answers(seen):
    assert seen["element"] == "Hi there"


def test_models_are_cached_listed_and_deleted(seen):
    assert (seen["cache"], seen["requests"].count("/files/tiny.gguf")) == ([2, 0], 1)

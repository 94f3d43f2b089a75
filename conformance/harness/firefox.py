"""Playwright cannot drive a stock Firefox, so a page runs by itself and posts its outcome, as JSON, to /report."""

import json
import shutil
import subprocess
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory

import pytest
from starlette.responses import Response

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


def report_from_firefox(site, page, preferences=None):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("Firefox is not installed.")
    reports = Queue()

    async def report(posted):
        reports.put(await posted.json())
        return Response(status_code=204)

    site.route("/report", report)
    settings = PREFERENCES | (preferences or {})
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items()]
    with TemporaryDirectory(prefix="tabside-profile-", ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text("\n".join(lines))
        command = [firefox, "--headless", "--no-remote", "--profile", profile, site.write("firefox.html", page)]
        with subprocess.Popen(command) as process:
            try:
                return reports.get(timeout=480)
            finally:
                process.terminate()


def run_in_firefox(site, body, arg):
    """What the body of an async function of `arg` returns, or its error as text. `tabside` is in scope."""
    page = f"""<script src="/dist/tabside.global.js"></script><script>
        (async (arg) => {{ {body} }})({json.dumps(arg)})
          .catch((error) => `${{error.code}}: ${{error.message}}`)
          .then((outcome) => fetch('/report', {{ method: 'POST', body: JSON.stringify(outcome) }}));
        </script>"""
    return report_from_firefox(site, page)

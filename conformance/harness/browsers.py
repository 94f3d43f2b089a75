"""Starts a target's browser. Each has a profile on disk, where a model's cache takes no memory."""

import os
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tabside.cli.chromium import QUIET, find_chromium
from tests.support import ROOT
from tests.support.fixtures import WEBGPU

CHROME_PROFILE = ROOT / ".cache/chrome-profile"
CHROME_FEATURES = "AIPromptAPIToolUse,OnDeviceModelConversationBackend,AIApiFoundationalModel:model_version/v4"


@contextmanager
def open_browser(playwright, target, headed):
    """Gives a Playwright context."""
    launch = playwright.chromium.launch_persistent_context
    chosen = os.environ.get("TABSIDE_CHROMIUM")
    if target.engine == "chrome" and not target.mocked:
        # Playwright's usual flags turn off the component updater, which delivers Chrome's model.
        flags = [f"--user-data-dir={CHROME_PROFILE}", f"--enable-features={CHROME_FEATURES}", "--no-first-run"]
        flags += ["--no-default-browser-check", "--remote-debugging-pipe", "about:blank"]
        which = _executable(target.model or chosen)
        with launch(CHROME_PROFILE, **which, headless=False, ignore_default_args=True, args=flags) as context:
            yield context
        return
    which = _executable(chosen) if headed else {"executable_path": find_chromium()}
    with (
        TemporaryDirectory(prefix="tabside-profile-", ignore_cleanup_errors=True) as profile,
        launch(profile, **which, headless=not headed, args=[*QUIET, WEBGPU]) as context,
    ):
        yield context


def _executable(path):
    return {"executable_path": path} if path else {"channel": "chrome"}

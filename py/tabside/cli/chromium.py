"""Finds and starts a headless Chromium."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence

from playwright.sync_api import Browser, Error, Playwright, sync_playwright

from .._errors import TabsideError

NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def find_chromium() -> str | None:
    """The browser that TABSIDE_CHROMIUM names, else the system's. None stands for Playwright's own download."""
    return os.environ.get("TABSIDE_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def launch_chromium(playwright: Playwright, flags: Sequence[str] = (), executable: str | None = None) -> Browser:
    try:
        return playwright.chromium.launch(executable_path=executable or find_chromium(), args=[*QUIET, *flags])
    except Error as error:
        raise TabsideError(
            "PLATFORM_UNSUPPORTED",
            f"Chromium did not start ({error.message.splitlines()[0]}). Install Chrome or Chromium, set "
            "TABSIDE_CHROMIUM to its path, or run: python -m playwright install --only-shell chromium",
        ) from error


def is_installed() -> bool:
    if find_chromium():
        return True
    with sync_playwright() as playwright:
        try:
            launch_chromium(playwright).close()
        except TabsideError:
            return False
    return True

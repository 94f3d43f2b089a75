"""The one host of this interpreter, started on first use, and the settings that it reads."""

from __future__ import annotations

import asyncio
import bz2
import json
import sys
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from .._checks import TEXT, read_record
from .._errors import TabsideError
from .._port.peer import Emit
from .._signal import Signal

if TYPE_CHECKING:
    from .._browser import Host

IN_PYODIDE = sys.platform == "emscripten"
CDN = "https://cdn.jsdelivr.net/npm/"

_settings: dict[str, str] = {}


def configure(*, assets_url: str | None = None, hub_url: str | None = None) -> None:
    """Say where files come from. A setting that is left out stays as it is, and "" restores its default.

    Args:
        assets_url: The folder that holds the contents of `dist/`. By default the engines come from jsDelivr.
        hub_url: Stands in for `https://huggingface.co/`, and has its layout.
    """
    _settings.update(read_record({"assets_url": assets_url, "hub_url": hub_url}, {"assets_url": TEXT, "hub_url": TEXT}))


def addresses() -> dict[str, Any]:
    """What the core needs to turn a source into URLs."""
    require_browser()
    from .._browser import base_url

    return {"base_url": base_url(), "hub_url": _folder_url("hub_url")}


def _folder_url(setting: str) -> str | None:
    from .._browser import base_url

    url = _settings.get(setting)
    return urljoin(base_url(), url.removesuffix("/") + "/") if url else None


def require_browser() -> None:
    if IN_PYODIDE:
        from .._browser import has_workers

        if has_workers():
            return
    raise TabsideError(
        "PLATFORM_UNSUPPORTED",
        "Real models and media need a browser: run this code in Pyodide, PyScript, JupyterLite or marimo. "
        "To test it here, use tabside.testing.scripted_model.",
    )


@cache
def _scripts() -> dict[str, str]:
    """The host and the bridges. They share much code, so the wheel holds them compressed together."""
    return dict(json.loads(bz2.decompress(files("tabside").joinpath("_scripts.json.bz2").read_bytes())))


@cache
def _module_url(name: str) -> str:
    from .._browser import script_url

    return script_url(_scripts()[name])


class HostPort:
    """A `Port` that can be handed out before the host has started, and where there will never be one."""

    def __init__(self) -> None:
        self._host: Host | None = None
        self._starting = asyncio.Lock()

    async def host(self) -> Host:
        require_browser()
        from .._browser import Host

        async with self._starting:
            self._host = self._host or await Host.start(_module_url)
        assets = _folder_url("assets_url")
        self._host.use_vendor_url(f"{assets}vendor/" if assets else CDN)
        return self._host

    async def call(
        self, method: str, value: Any = None, *, emit: Emit | None = None, signal: Signal | None = None
    ) -> Any:
        return await (await self.host()).peer.call(method, value, emit=emit, signal=signal)

    def notify(self, method: str, value: Any = None) -> None:
        """Notices are about things that the host holds, so there are none before it starts."""
        if self._host:
            self._host.peer.notify(method, value)


port = HostPort()

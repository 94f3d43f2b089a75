"""The one module that touches Pyodide. Everything else in the package runs on any CPython."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyodide.ffi import to_js

from ._service import Service, model  # noqa: F401  (imported now, so that `preload` has paid for it)


def serve_page(post: Callable[..., None]) -> Callable[..., None]:
    """Serve the page from tabside's own worker. Takes the function that sends a frame; gives the receiver."""
    service = Service(lambda text, data: post(text) if data is None else post(text, to_js(data)))

    def receive(text: str, data: Any = None) -> None:
        service.port.receive(text, None if data is None else data.to_bytes())

    return receive

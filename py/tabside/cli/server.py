"""A static file server on loopback, with the headers that give a page threads."""

from __future__ import annotations

import mimetypes
import socket
from collections.abc import Mapping
from pathlib import Path
from threading import Thread
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import FileResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from .._errors import TabsideError

ISOLATED = {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}

# The system's own table can lack these or, on Windows, have them wrong.
for _suffix, _type in {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}.items():
    mimetypes.add_type(_type, _suffix)


class Server:
    """Listens from the start, and answers on a thread of its own while it is entered. Port 0 takes any free one."""

    def __init__(self, port: int = 0, headers: Mapping[str, str] = ISOLATED) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise TabsideError(
                "INVALID_OPTION", f"Cannot listen on port {port} ({error}). Pass another --port."
            ) from error
        # Headers and body are separate writes, which would otherwise wait for a delayed acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._headers = {"Cache-Control": "no-cache", **headers}
        # Checking Host keeps out a web page that points its own name at loopback.
        self._app = Starlette(middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])])
        config = uvicorn.Config(self, log_level="error", lifespan="off", timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([self._socket],), daemon=True)

    def add(self, route: BaseRoute) -> None:
        """Later routes win over earlier ones."""
        self._app.router.routes.insert(0, route)

    def mount(self, prefix: str, path: Path) -> str:
        """Serves one file, or a folder and nothing that its links lead out to. Returns the URL."""
        if path.is_file():
            self.add(Route(prefix, lambda _: FileResponse(path)))
        else:
            self.add(Mount(prefix, StaticFiles(directory=path, html=True)))
        return self.url + prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

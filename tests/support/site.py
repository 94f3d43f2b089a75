"""The product's own server, set up for tests."""

import subprocess
from itertools import count

from starlette.responses import Response
from starlette.routing import Route

from tabside.cli.server import ISOLATED, Server

from . import DIST, ROOT

BLANK = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>test</title>'
_numbers = count()


class Site(Server):
    """Serves an empty page at /, dist/ at /dist/ and `folder` at /files/. `requests` lists the paths asked for."""

    def __init__(self, folder, headers=ISOLATED):
        super().__init__(headers=headers)
        self.folder = folder
        self.requests = []
        self.route("/", lambda _: Response(BLANK, media_type="text/html"))
        self.mount("/dist", DIST)
        self.mount("/files", folder)

    async def __call__(self, scope, receive, send):
        self.requests.append(scope["path"])
        await super().__call__(scope, receive, send)

    def route(self, path, handler):
        """Answers `path` with a Starlette handler, and returns its URL."""
        self.add(Route(path, handler, methods=["GET", "POST", "OPTIONS"]))
        return self.url + path

    def write(self, name, content):
        """Serves text or bytes at /files/NAME, and returns its URL."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return f"{self.url}/files/{name}"

    def bundle(self, entry):
        """Bundles a TS or TSX file (a Path, or source text), and returns the URL of the ES module.

        `tabside` and its subpaths are the built files, with the same runtime as `window.tabside`.
        """
        name = f"bundle-{next(_numbers)}.js"
        is_text = isinstance(entry, str)
        command = ["node", ROOT / "tests/support/bundle.mjs", self.folder / name, *([] if is_text else [entry])]
        subprocess.run(command, input=entry if is_text else "", text=True, check=True)
        return f"{self.url}/files/{name}"

"""`tabside serve`: the playground at /, the library at /dist/ and the packed models at /models/."""

from __future__ import annotations

import time
from pathlib import Path

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from .._errors import TabsideError
from .assets import CHECKOUT, asset_folder
from .models import LocalModel, find_model, packed_model
from .server import Server

USUAL_PORT = 8000
# What the examples under web/python/ run on. Only a checkout has them.
PYTHON_HOSTS = {"pyodide": "pyodide", "pyscript": "@pyscript/core/dist"}


def add_playground(server: Server, models: Path, first: LocalModel | None = None) -> None:
    models.mkdir(parents=True, exist_ok=True)
    server.mount("/", asset_folder("web"))
    server.mount("/dist", asset_folder("dist"))
    server.mount("/models", models)
    for name, path in PYTHON_HOSTS.items():
        if (folder := CHECKOUT / "node_modules" / path).is_dir():
            server.mount(f"/hosts/{name}", folder)
    outside = [first.serve(server)] if first and not first.path.is_relative_to(models) else []

    def index(_: Request) -> JSONResponse:
        packed = sorted(filter(None, map(packed_model, sorted(models.iterdir()))), key=lambda model: model != first)
        listed = [model.listing(model.path.relative_to(models).as_posix()) for model in packed]
        return JSONResponse({"models": outside + listed})

    server.add(Route("/models/index.json", index))


def run(model: str | None, port: int | None, models: Path) -> None:
    first = find_model(model, models) if model else None
    try:
        server = Server(USUAL_PORT if port is None else port)
    except TabsideError:
        if port is not None:
            raise
        server = Server()
    add_playground(server, models, first)
    with server:
        print(f"The playground is at {server.url}/ (Ctrl+C stops it)", flush=True)
        while True:
            time.sleep(3600)

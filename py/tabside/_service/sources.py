"""What a page can load, without loading it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._loading import read_load_options
from .._port.casing import camel, to_js
from .._port.peer import Context
from .._sources import LoadOptions
from .._sources.choose import from_name, list_models
from . import Service


def _options(value: Any) -> LoadOptions:
    return replace(read_load_options(value["options"], camel), hub_url=value.get("hubUrl"))


async def listing(service: Service, value: Any, context: Context) -> Any:
    return to_js(await list_models(service.port, _options(value)))


async def size(service: Service, value: Any, context: Context) -> int | None:
    """The bytes that loading a name would download: 0 if the files that it would use are cached, None if unknown."""
    options = _options(value)
    choice = await from_name(service.port, None if value["name"] == "auto" else value["name"].strip(), options)
    if not choice.spec:  # the browser's own model
        return 0
    cached = [item["model"] for item in await service.port.call("cache.list")]
    if choice.stored_as in cached or any(model.endswith(f"/{choice.spec['source']}/") for model in cached):
        return 0
    ways = (await list_models(service.port, options)).catalogue
    chosen = (way for way in ways if (way.model, way.engine, way.reason) == (choice.model, choice.engine, None))
    return next((way.download_bytes for way in chosen), None)


METHODS = {"list": listing, "size": size}

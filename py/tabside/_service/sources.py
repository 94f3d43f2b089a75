"""What a page can load, without loading it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._loading import read_load_options
from .._port.casing import camel, to_js
from .._port.peer import Context
from .._sources.choose import list_models
from . import Service


async def listing(service: Service, value: Any, context: Context) -> Any:
    options = replace(read_load_options(value["options"], camel), hub_url=value.get("hubUrl"))
    return to_js(await list_models(service.port, options))


METHODS = {"list": listing}

"""The scripted model of `tabside/testing`."""

from __future__ import annotations

from typing import Any

from .._checks import TEXT, integer, list_of, number, read_record
from .._engine.bridge import request_to_js
from .._engine.scripted import ScriptedEngine
from .._errors import TabsideError
from .._model import Model
from .._port.casing import camel, snake
from .._port.peer import Context
from . import Service
from .model import describe

_NAMES = list_of(str, "a list of names")
_OPTIONS = {
    "context_size": integer(1),
    "delay_ms": number(0),
    "capabilities": _NAMES,
    "sampling": _NAMES,
    "chat_template": TEXT,
}


async def load(service: Service, value: Any, context: Context) -> Any:
    options = read_record(value["options"], _OPTIONS, camel)
    options |= {name: list(map(snake, options[name])) for name in ("capabilities", "sampling") if name in options}
    given = service.function(value.get("script"))
    if not (callable(given) or isinstance(given, list)):
        raise TabsideError("INVALID_OPTION", "A script must be a list of replies or a function.")
    script = (lambda request: given(request_to_js(request))) if callable(given) else given
    return describe(service, Model(ScriptedEngine(script, **options, spell=camel), service.port))


async def requests(service: Service, value: Any, context: Context) -> Any:
    return [request_to_js(request) for request in service.find(value["model"]).engine.requests]


METHODS = {"load": load, "requests": requests}

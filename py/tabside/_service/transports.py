"""Transports, as `js/transports/` describes them: `{name, options, model}`, or `{name, send}` for any other."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from .._checks import read_record
from .._engine.bridge import LoadProgress
from .._media.page import page_media
from .._model import Model
from .._port.casing import camel, to_js
from .._port.peer import Context
from .._signal import Signal
from .._transports import FACTORIES, Transport, detect_chrome_tools_capabilities, load_transport, model_transport
from .._transports.foreign import TransportEngine
from . import Service
from .model import describe
from .options import with_record


def _options(service: Service, given: dict[str, Any]) -> dict[str, Any]:
    options = {name: service.function(value) for name, value in given.items()}
    if callable(selector := options.get("toolPhase")):
        options["toolPhase"] = with_record(selector)
    if isinstance(events := options.get("events"), dict):
        options["events"] = {name: service.function(listener) for name, listener in events.items()}
    if isinstance(media := options.get("media"), dict):
        options["media"] = page_media(media)
    return options


def _transport(service: Service, recipe: dict[str, Any]) -> Transport:
    options = _options(service, recipe["options"])
    if recipe["model"] is not None:
        return model_transport(service.find(recipe["model"]), options, camel)
    return FACTORIES[recipe["name"]](service.port, options, camel)


async def send(service: Service, value: Any, context: Context) -> None:
    await _transport(service, value["transport"]).run(value["input"], context.emit, context.signal)


async def detect(service: Service, value: Any, context: Context) -> Any:
    options = _options(service, value["transport"]["options"])
    return await detect_chrome_tools_capabilities(service.port, options, value["tools"], camel)


async def load(service: Service, value: Any, context: Context) -> Any:
    recipe = value["transport"]
    read_record(value.get("options", {}), {})  # a transport has chosen its engine already

    def run(given: Any, emit: Callable[[Any], None], signal: Signal) -> Awaitable[None]:
        call = {"handle": recipe["send"]["$function"], "value": given}
        return service.port.call("function.call", call, emit=emit, signal=signal)

    if "send" in recipe:
        model = Model(TransportEngine(recipe["name"], run, service.port), service.port)
    else:
        model = await load_transport(_transport(service, recipe), service.port, context.signal)
    context.emit(to_js(LoadProgress("ready", fraction=1.0)))
    return describe(service, model)


METHODS = {"send": send, "detect": detect, "load": load}

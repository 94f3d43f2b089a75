"""The engine API, as `js/engine-api/` calls it."""

from __future__ import annotations

from functools import partial
from types import SimpleNamespace
from typing import Any

from .._engine_api import Engine, load_preset, read_config
from .._engine_api.client import lower_request
from .._engine_api.streams import call_parser, step, thinking_parser
from .._port.casing import camel
from .._port.peer import Context
from . import Service

_PARSERS = {"calls": call_parser, "thinking": thinking_parser}


def _to_js(record: Any) -> Any:
    """Only the record's own fields are respelt: a call's `args` are the model's."""
    return record if isinstance(record, str) else {camel(name): value for name, value in vars(record).items()}


async def create(service: Service, value: Any, context: Context) -> int:
    given = {name: service.function(option) for name, option in value["options"].items()}
    load = partial(load_preset, service.port, value["baseUrl"], value.get("hubUrl"))
    engine = Engine(read_config(given, camel), load, camel)

    def tell(event: str, news: Any) -> None:
        service.port.notify("function.call", {"handle": value["listener"]["$function"], "value": [event, _to_js(news)]})

    engine.on("state", partial(tell, "state"))
    engine.on("load", partial(tell, "load"))
    return service.keep(engine)


async def ready(service: Service, value: Any, context: Context) -> None:
    await service.find(value["handle"]).ensure_ready()


async def generate(service: Service, value: Any, context: Context) -> None:
    resolver = None
    if "media" in value:
        from .._media.page import page_media

        resolver = page_media(value["media"])["resolve"]
    engine: Engine = service.find(value["handle"])
    await engine.run(
        value["messages"], value["options"], lambda event: context.emit(_to_js(event)), context.signal, resolver
    )


async def dispose(service: Service, value: Any, context: Context) -> None:
    await service.objects.pop(value["handle"]).dispose()


async def lower(service: Service, value: Any, context: Context) -> Any:
    return lower_request(value, camel)


async def parser(service: Service, value: Any, context: Context) -> int:
    return service.keep(_PARSERS[value["name"]](value["options"], camel))


async def parse(service: Service, value: Any, context: Context) -> list[Any]:
    """The events that one event becomes. Null stands for that event itself, which the page still has."""
    event = SimpleNamespace(kind=value["kind"], text=value.get("text"))
    return [None if result is event else _to_js(result) for result in step(service.find(value["handle"]), event)]


async def forget(service: Service, value: Any, context: Context) -> None:
    del service.objects[value]


METHODS = {verb.__name__: verb for verb in (create, ready, generate, dispose, lower, parser, parse, forget)}

"""The model API. What only a generation needs is imported while the first model loads."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .._loading import load_model, read_load_options
from .._port.casing import camel, to_js
from .._port.peer import Context
from . import Service

if TYPE_CHECKING:
    from .._events import Event
    from .._model import Model


def describe(service: Service, model: Model, passed_over: Any = ()) -> dict[str, Any]:
    """Hands a model to the page, as a `ModelRecord` of `js/model.ts`."""
    info = model.engine.info
    facts = {name: getattr(info, name) for name in ("engine", "model", "backend", "threads", "context_size", "media")}
    return {"handle": service.keep(model), "info": to_js(facts | {"passed_over": passed_over})}


def event_to_js(event: Event) -> Any:
    if event.type == "text" or event.type == "reasoning":  # these two come with every token
        return {"type": event.type, "roundIndex": event.round_index, "text": event.text}
    if event.type == "partial":
        return {"type": event.type, "roundIndex": event.round_index, "patches": event.patches}
    wire = to_js(event)
    if event.type == "tool_validation_error":
        wire["error"]["code"] = camel(wire["error"]["code"])
    return wire


async def load(service: Service, value: Any, context: Context) -> Any:
    options = replace(
        read_load_options(value["options"], camel),
        source=value.get("source"),
        file=value.get("file"),
        base_url=value["baseUrl"],
        hub_url=value.get("hubUrl"),
    )
    for module in (".._model", ".options"):
        asyncio.get_running_loop().call_soon(import_module, module, __package__)
    loaded = await load_model(
        service.port,
        options,
        lambda progress: context.emit(to_js(progress)),
        context.signal,
        lambda choice: context.emit({"spec": choice.spec, "model": choice.stored_as}),
    )
    return describe(service, loaded.model, loaded.choice.passed_over)


def _request(service: Service, value: Any) -> tuple[Model, Any, Any]:
    from .options import page_messages, page_options

    return service.find(value["model"]), page_messages(value.get("messages")), page_options(service, value["options"])


async def generate(service: Service, value: Any, context: Context) -> Any:
    model, messages, options = _request(service, value)
    return to_js(
        await model.generate(messages, options, lambda event: context.emit(event_to_js(event)), context.signal)
    )


async def count(service: Service, value: Any, context: Context) -> int | None:
    model, messages, options = _request(service, value)
    return await model.count_input_tokens(messages, options, context.signal)


async def prepare(service: Service, value: Any, context: Context) -> None:
    model, messages, options = _request(service, value)
    await model.prepare(messages, options, context.signal)


async def unload(service: Service, value: Any, context: Context) -> None:
    if model := service.objects.pop(value["model"], None):
        await model.unload()


METHODS = {"load": load, "generate": generate, "count": count, "prepare": prepare, "unload": unload}

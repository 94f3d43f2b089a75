"""Chats, as `js/chat/` calls them. Every call brings the chat's messages and options, and gets patches."""

from __future__ import annotations

from typing import Any

from .._chat import Conversation, Setup, read_saved
from .._checks import TEXT, read_record
from .._errors import TabsideError
from .._options import NOTIFICATIONS
from .._port.casing import camel, to_js
from .._port.peer import Context
from . import Service
from .options import page_options


def _conversation(service: Service, value: Any, context: Context) -> Conversation:
    given = value["options"]
    for name in map(camel, NOTIFICATIONS):
        if name in given:
            raise TabsideError("UNKNOWN_OPTION", f"A chat takes no '{name}'. Subscribe to it instead.")
    system = read_record({"system": given.pop("system", None)}, {"system": TEXT}).get("system", "")
    setup = Setup(
        page_options(service, given),
        system,
        {name: service.function(check) for name, check in value["propsChecks"].items()},
        {name: service.function(gate) for name, gate in value["gates"].items()},
        service.function(value["ask"]),
    )
    return Conversation(read_saved(value["saved"]), setup, context.emit)


async def reply(service: Service, value: Any, context: Context) -> Any:
    return to_js(await _conversation(service, value, context).reply(service.find(value["model"]), context.signal))


async def prepare(service: Service, value: Any, context: Context) -> None:
    await _conversation(service, value, context).prepare(service.find(value["model"]), context.signal)


async def restore(service: Service, value: Any, context: Context) -> None:
    await _conversation(service, value, context).restore(context.signal)


METHODS = {"reply": reply, "prepare": prepare, "restore": restore}

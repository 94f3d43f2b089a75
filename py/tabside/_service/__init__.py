"""What the page calls. The method `NAME.verb` is the coroutine `METHODS["verb"]` of the module `NAME` here."""

from __future__ import annotations

import itertools
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any

from .._errors import TabsideError
from .._port.peer import Context, Peer


class Service:
    def __init__(self, send: Callable[[str, bytes | None], None]) -> None:
        self.port = Peer(send, self._serve)
        self.objects: dict[int, Any] = {}
        """What the page holds handles to: models, transports, chats."""
        self._handles = itertools.count(1)

    def keep(self, value: Any) -> int:
        handle = next(self._handles)
        self.objects[handle] = value
        return handle

    def find(self, handle: int) -> Any:
        if handle not in self.objects:
            raise TabsideError("MODEL_UNLOADED", "This model was unloaded. Load it again.")
        return self.objects[handle]

    def function(self, given: Any) -> Callable[[Any], Awaitable[Any]] | Any:
        """A page function, sent as `{"$function": handle}`, as a coroutine function. Anything else stays as it is.

        Cancelling the awaiting task aborts the signal that the page function was given.
        """
        if not (isinstance(given, dict) and "$function" in given):
            return given
        return lambda value: self.port.call("function.call", {"handle": given["$function"], "value": value})

    async def _serve(self, method: str, value: Any, context: Context) -> Any:
        module, verb = method.split(".")
        return await import_module(f"{__name__}.{module}").METHODS[verb](self, value, context)

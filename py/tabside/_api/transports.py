"""Transports for Python users: AG-UI in and out, as plain dicts in AG-UI's own spelling."""

from __future__ import annotations

import weakref
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from .. import _transports as core
from .._checks import show
from .._errors import TabsideError
from .runtime import port, require_browser
from .tasks import readable
from .tools import core_tool

_JS_OPTIONS = ("engine", "create_session")


class Transport:
    """One run is one model turn. Give a transport to `load_language_model` for rounds, tools and typed answers."""

    def __init__(self, build: Callable[[dict[str, Any]], core.Transport], options: dict[str, Any]) -> None:
        self._build = build
        self._options = options
        self._objects = {name: options[name] for name in _JS_OPTIONS if options.get(name) is not None}
        # Handles need the host, which starts later. Building with stand-ins refuses bad options now.
        self.name = build(options | dict.fromkeys(self._objects, 0)).name
        for name, value in self._objects.items():
            require_browser()
            from .._browser import is_js

            if not is_js(value):
                raise TabsideError("INVALID_OPTION", f"'{name}' must be a JavaScript object, not {show(value)}.")

    async def send(self, input: Mapping[str, Any]) -> AsyncGenerator[dict[str, Any], None]:
        """The events of one run of a `RunAgentInput`. Failure is an exception. Leaving the loop stops the run."""
        with readable:
            events: Any = (await self._core()).send(input)
            async with aclosing(events):
                async for event in events:
                    yield event

    def __repr__(self) -> str:
        return f"<Transport {self.name!r}>"

    async def _core(self) -> core.Transport:
        if self._objects:
            host = await port.host()
            while self._objects:
                name, value = self._objects.popitem()
                self._options[name] = host.hold(value)
                weakref.finalize(self, port.notify, "object.release", self._options[name])
        return self._build(self._options)


def _make(factory: Callable[..., core.Transport], options: dict[str, Any]) -> Transport:
    with readable:
        return Transport(partial(factory, port), options)


def experimental_chrome(**options: Any) -> Transport:
    """Chrome's built-in model, for text, schemas and media. It can be reached from a page, not from a worker."""
    return _make(core.experimental_chrome, options)


def experimental_chrome_tools(**options: Any) -> Transport:
    """Chrome's built-in model with its native tool calls."""
    return _make(core.experimental_chrome_tools, options)


def experimental_webllm(**options: Any) -> Transport:
    """`engine` is a WebLLM engine that the application made in JavaScript, and goes on owning."""
    return _make(core.experimental_webllm, options)


def experimental_webllm_tools(**options: Any) -> Transport:
    """As `experimental_webllm`, with tools in the order that `tool_phase` decides."""
    return _make(core.experimental_webllm_tools, options)


async def detect_chrome_tools_capabilities(tools: Sequence[Any] = (), **options: Any) -> dict[str, Any]:
    """Whether `experimental_chrome_tools(**options)` could serve these tools here. Nothing is downloaded."""
    with readable:
        declared = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema.original}
            for tool in map(core_tool, tools)
        ]
        return await core.detect_chrome_tools_capabilities(port, options | {"create_session": None}, declared)

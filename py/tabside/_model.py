"""A loaded model: an engine, and the line in which whole operations wait for it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

from ._engine.protocol import Engine
from ._errors import TabsideError
from ._events import Event
from ._loop.line import Line
from ._loop.operation import Operation, turn_request
from ._messages import Message, new_call_id
from ._options import Options
from ._port.peer import Port
from ._results import GenerationResult
from ._signal import Interrupted, Signal
from ._turn import TurnRequest
from ._turn.phases import select_phase, snapshot
from ._turn.preview import first_request, known_start


class Model:
    """Takes messages from `read_messages` and options from `read_options`."""

    def __init__(self, engine: Engine, port: Port | None = None) -> None:
        self.engine = engine
        self.port = port
        self._line = Line()
        self._unloaded = Signal()
        self._closing: asyncio.Future[None] | None = None

    @property
    def busy(self) -> bool:
        return self._line.busy

    async def generate(
        self, messages: list[Message], options: Options, emit: Callable[[Event], None], signal: Signal
    ) -> GenerationResult:
        self.check_usable()
        with signal.child() as own:
            operation = Operation(self.engine, self._line, messages, options, emit, own)
            return await operation.run(self._access(messages, options, own))

    async def count_input_tokens(self, messages: list[Message], options: Options, signal: Signal) -> int | None:
        """The prompt of the first request that `generate` would make."""
        self.check_usable()
        try:
            with signal.child() as own:
                async with self._access(messages, options, own) as history:
                    request = await first_request(self.engine.info, await _opening(history, options))
                    if not self.engine.info.can("count"):
                        return None
                    return await own.race(self.engine.count(request)) if request else 0
        except Interrupted:
            raise TabsideError("ABORTED", "Counting was cancelled.") from None

    async def prepare(self, messages: list[Message], options: Options, signal: Signal) -> None:
        self.check_usable()
        with suppress(Interrupted), signal.child() as own:
            async with self._access(messages, options, own) as history:
                if request := await known_start(self.engine.info, await _opening(history, options)):
                    await own.race(self.engine.prepare(request, own))

    async def unload(self) -> None:
        """Cancels the running and waiting operations, which keep their partial work."""
        self._unloaded.set()
        self._closing = self._closing or asyncio.ensure_future(self.engine.close())
        await asyncio.shield(self._closing)

    def check_usable(self) -> None:
        if self._unloaded.is_set():
            raise TabsideError("MODEL_UNLOADED", "This model was unloaded. Load it again.")
        if self._line.holds_caller:
            problem = "A tool cannot use the model that called it, which is waiting for the tool. Load a second model."
            raise TabsideError("MODEL_BUSY", problem)

    @asynccontextmanager
    async def exclusive(self, signal: Signal) -> AsyncIterator[None]:
        """Wait for the engine, in order of arrival. Unloading fires `signal`; waiting then ends in `Interrupted`."""
        with self._unloaded.listen(signal.set):
            async with self._line.place(signal):
                yield

    @asynccontextmanager
    async def _access(self, messages: list[Message], options: Options, signal: Signal) -> AsyncIterator[list[Message]]:
        async with self.exclusive(signal), AsyncExitStack() as stack:
            if _has_media(messages):
                from ._media import resolve_media

                resolving = resolve_media(messages, options.media, self.engine.info, self.port, signal)
                messages = await stack.enter_async_context(resolving)
            yield messages


def _has_media(messages: list[Message]) -> bool:
    contents = (message["content"] for message in messages if message["role"] == "user")
    return any(part["type"] != "text" for content in contents if isinstance(content, list) for part in content)


async def _opening(messages: list[Message], options: Options) -> TurnRequest:
    """The first round's request. Before the user has spoken, a phase selector sees an empty message."""
    request = turn_request(messages, options)
    if options.tool_phase is None:
        return request
    ahead = [] if messages[-1]["role"] in ("user", "tool") else [{"role": "user", "content": ""}]
    context = snapshot(messages + ahead, new_call_id(), new_call_id())
    return replace(request, choice=await select_phase(options.tool_phase, context, options.tools))

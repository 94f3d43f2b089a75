"""The one implementation of a transport: an AG-UI run is one turn, under a transport's rules.

Text streams, but tool calls and the closing event wait until the whole turn has been judged and
its engine given back. So a handler never runs for a turn that fails, and the next run finds the
engine free.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from .._engine.protocol import Chunk, Engine, RawCall, Text
from .._errors import TabsideError
from .._loop.operation import turn_request
from .._media import resolve_media
from .._options import Options
from .._port.peer import Port
from .._signal import Interrupted, Signal
from .._turn import TurnEnd, run_turn
from .._turn.phases import select_phase, snapshot
from .ag_ui import AgUiEvent, EventWriter, Run, read_run
from .verdicts import accept_calls, check_answer, check_end

OpenEngine = Callable[[Run, Callable[[], None], Signal], AbstractAsyncContextManager[Engine]]
"""Holds an engine for one run. One with sessions calls the function once it has one."""


@dataclass(frozen=True)
class Transport:
    name: str
    port: Port | None
    open: OpenEngine
    admit: Callable[[Run], None] = lambda _: None
    """Refuses, before any model call, what this transport does not serve."""
    options: Options = field(default_factory=Options)
    codes: Mapping[str, str] = field(default_factory=dict)
    """The codes that Hashbrown has for ours on this transport."""
    timeout_ms: int | None = None
    max_argument_bytes: int | None = None
    checks_answer: bool = True

    async def send(self, input: Mapping[str, Any]) -> AsyncIterator[AgUiEvent]:
        """The events of one run. Failure is an exception. Cancelling the task, or `aclose()`, stops the run."""
        events: asyncio.Queue[AgUiEvent | None] = asyncio.Queue()
        signal = Signal()
        task = asyncio.ensure_future(self.run(input, events.put_nowait, signal))
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            await task
        finally:
            signal.set()
            with suppress(Exception):
                await asyncio.shield(task)

    async def run(self, given: Any, emit: Callable[[AgUiEvent], None], signal: Signal) -> None:
        with signal.child() as own:
            timer = asyncio.get_running_loop().call_later(self.timeout_ms / 1000, own.set) if self.timeout_ms else None
            try:
                await self._run(read_run(given), emit, own)
            except (TabsideError, Interrupted) as error:
                if own.is_set() or not isinstance(error, TabsideError):
                    late = own.is_set() and not signal.is_set() and timer
                    message = f"The run took more than {self.timeout_ms} ms." if late else "The run was stopped."
                    raise TabsideError("PROMPT_API_ABORTED", message) from None
                if error.code not in self.codes:
                    raise
                raise TabsideError(self.codes[error.code], error.message, error.details) from error
            finally:
                if timer:
                    timer.cancel()

    async def _run(self, run: Run, emit: Callable[[AgUiEvent], None], signal: Signal) -> None:
        self.admit(run)
        request = replace(turn_request(run.messages, self.options), tools=run.tools, output=run.output)
        if selector := self.options.tool_phase:
            context = snapshot(run.messages, run.thread_id, run.run_id)
            request = replace(request, choice=await signal.race(select_phase(selector, context, run.tools)))
        if signal.is_set():
            raise Interrupted

        events = EventWriter(run, emit)
        calls: list[RawCall] = []
        answer: list[str] = []

        def on_chunk(chunk: Chunk) -> None:
            if isinstance(chunk, RawCall):
                calls.append(chunk)
            elif isinstance(chunk, Text):
                answer.append(chunk.text)
                events.text(chunk.text)
            else:
                events.reasoning(chunk.text)

        async with (
            self.open(run, events.start, signal) as engine,
            resolve_media(run.messages, self.options.media, engine.info, self.port, signal) as messages,
        ):
            if not engine.info.can("sessions"):
                events.start()
            end: TurnEnd = await run_turn(engine, replace(request, messages=messages), on_chunk, signal)
        if signal.is_set():
            raise Interrupted
        check_end(end)
        if run.output and not calls and self.checks_answer:
            check_answer("".join(answer), run.output)
        events.finish(accept_calls(calls, run, self.max_argument_bytes), engine.info, end.usage)

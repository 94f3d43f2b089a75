"""One round's tool calls, from the model's raw request to the message that answers it.

Calls are validated and started in the order made. Whatever happens, each has an answer in history, so the
conversation can be replayed; only a valid manual call is left for the application to answer.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .._engine.protocol import RawCall
from .._errors import TabsideError
from .._events import CallProblem, Event, ToolErrorEvent, ToolEvent, ToolResultEvent, ToolValidationErrorEvent
from .._json import copy_json
from .._messages import Message, new_call_id, new_message
from .._options import Options
from .._results import ToolCall
from .._signal import Interrupted, Signal
from .._tools import Rejected, Tool, ToolContext, UnusableResult, parse_arguments, settled, validate


@dataclass
class _Slot:
    id: str
    raw: RawCall
    call: ToolCall | None = None
    started: bool = False
    answer: Message | None = None

    def settle(self, status: str, **fields: Any) -> None:
        self.answer = new_message("tool", call_id=self.id, status=status, **fields)


class RoundCalls:
    def __init__(self, options: Options, round_index: int, emit: Callable[[Event], None], halt: Signal) -> None:
        """`halt` interrupts the calls. A fatal failure fires it, to stop the model too."""
        self._options = options
        self._tools = {tool.name: tool for tool in options.tools}
        self._index = round_index
        self._emit = emit
        self._halt = halt
        self._slots: list[_Slot] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._in_order = asyncio.Lock()
        self._running = asyncio.Semaphore(options.max_concurrent_tools)
        self._may_start = asyncio.Event()
        self.failure: Exception | None = None
        if options.tool_execution_timing == "immediate":
            self._may_start.set()

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def valid(self) -> list[ToolCall]:
        return [slot.call for slot in self._slots if slot.call]

    def add(self, raw: RawCall) -> dict[str, Any]:
        """Start on a call. Gives its part of the assistant's message, with the arguments as the model wrote them."""
        slot = _Slot(new_call_id(), raw)
        self._slots.append(slot)
        self._tasks.append(asyncio.ensure_future(self._handle(slot)))
        try:
            arguments = parse_arguments(raw.arguments)
        except Rejected:
            arguments = raw.arguments
        return {"type": "tool_call", "id": slot.id, "name": raw.name, "arguments": arguments}

    async def wait(self) -> None:
        """The model has finished: wait for every call, or for `halt`."""
        self._may_start.set()
        if self._tasks:
            try:
                await self._halt.race(asyncio.wait(self._tasks))
            except Interrupted:
                return

    def close(self, *, hand_over: bool) -> list[Message]:
        """The answers, in call order. With `hand_over`, valid manual calls get none."""
        for slot, task in zip(self._slots, self._tasks, strict=True):
            task.cancel()
            managed = slot.call and self._tools[slot.call.name].execute
            if slot.answer is None and not (hand_over and slot.call and not managed):
                slot.settle("outcome_unknown" if slot.started else "not_executed")
                if slot.call and managed:
                    self._emit(ToolEvent(self._index, slot.call, "tool_cancel"))
        return [slot.answer for slot in self._slots if slot.answer]

    async def _handle(self, slot: _Slot) -> None:
        try:
            async with self._in_order:
                call = await self._check(slot)
            tool = self._tools.get(slot.raw.name)
            if call and tool and tool.execute:
                await self._may_start.wait()
                async with self._running:
                    if not self._halt.is_set():
                        await self._execute(slot, tool, call)
        except Exception as error:
            self.failure = self.failure or error
            self._halt.set()

    async def _check(self, slot: _Slot) -> ToolCall | None:
        name = slot.raw.name
        if name not in self._tools:
            cause = f"There is no tool named '{name}'." if name else "The call is not JSON with a name and arguments."
            self._refuse(slot, CallProblem("unknown_tool", f"{cause} Tools: {', '.join(self._tools)}."))
            return None
        try:
            arguments = await validate(parse_arguments(slot.raw.arguments), self._tools[name])
        except Rejected as error:
            self._refuse(slot, CallProblem("invalid_arguments", f"Invalid arguments for {name}. {error}"))
            return None
        if slot.answer is None:
            slot.call = ToolCall(slot.id, name, arguments)
            self._emit(ToolEvent(self._index, slot.call, "tool_call"))
        return slot.call

    def _refuse(self, slot: _Slot, problem: CallProblem) -> None:
        slot.settle(problem.code, error={"message": problem.message})
        self._emit(ToolValidationErrorEvent(self._index, replace(slot.raw, id=slot.id), problem))

    async def _execute(self, slot: _Slot, tool: Tool, call: ToolCall) -> None:
        assert tool.execute
        self._emit(ToolEvent(self._index, call, "tool_start"))
        if self._halt.is_set():
            return
        slot.started = True
        try:
            returned = await settled(tool.execute(call.arguments, ToolContext(self._halt, call.id, self._index)))
            output = _usable(returned, tool)
        except Exception as error:
            if not self._halt.is_set():  # otherwise it failed because it was told to stop
                self._fail(slot, call, error)
            return
        if slot.answer is None:
            slot.settle("completed", output=output)
            self._emit(ToolResultEvent(self._index, call, output))

    def _fail(self, slot: _Slot, call: ToolCall, error: Exception) -> None:
        message = error.message if isinstance(error, TabsideError) else str(error) or type(error).__name__
        slot.settle("failed", error={"message": message})
        self._emit(ToolErrorEvent(self._index, call, error))
        if isinstance(error, UnusableResult):
            raise error
        if self._options.tool_error_behavior == "stop":
            raise TabsideError("TOOL_FAILED", f"The tool '{call.name}' failed: {message}") from error


def _usable(returned: Any, tool: Tool) -> Any:
    try:
        return copy_json(returned, f"the result of {tool.name}")
    except TabsideError as error:
        raise UnusableResult(error.code, error.message, error.details) from None

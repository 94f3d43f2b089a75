"""What can happen to a chat's messages: a reply, a retry, preparation and restoring.

Whoever shows the chat holds its messages, hands them over for one operation, and applies the patches that come
back. Nothing is kept here in between, so losing Python loses no history.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from .._errors import TabsideError
from .._events import Event, PartialEvent
from .._messages import Message, new_call_id, new_message
from .._model import Model
from .._options import Options
from .._results import GenerationResult, GenerationWarning, StopReason, Usage
from .._schema import PartialParser
from .._signal import Interrupted, Signal
from .._tools import Rejected, parse_value, validate
from .approval import Ask, Gate, guard
from .records import Record, model_history
from .reply import Reply
from .ui import Kit, PropsCheck

_REFUSALS = ("INVALID_MESSAGE", "INVALID_MEDIA", "FEATURE_UNSUPPORTED", "LIMIT_EXCEEDED", "CONTEXT_OVERFLOW")
"""Failures that a request would bring on every later one, if the model went on being shown it."""

_ENDINGS = {"cancelled": "stopped", "max_tokens": "truncated", "context_limit": "truncated"}


@dataclass(frozen=True)
class Setup:
    options: Options
    system: str = ""
    props_checks: Mapping[str, PropsCheck] = field(default_factory=dict)
    gates: Mapping[str, Gate] = field(default_factory=dict)
    ask: Ask | None = None


@dataclass(frozen=True)
class Run:
    stop_reason: StopReason
    usage: Usage
    duration_ms: float
    first_token_ms: float | None
    warnings: list[GenerationWarning]


class Conversation:
    """Serves one operation."""

    def __init__(self, records: list[Record], setup: Setup, emit: Callable[[list[Any]], None]) -> None:
        self._records = records
        self._system = setup.system
        self._output = setup.options.structured_output
        components = setup.options.components
        self._kit = Kit(components, setup.props_checks) if components else None
        tools = [
            guard(tool, setup.gates.get(tool.name, False), setup.ask, self._report) for tool in setup.options.tools
        ]
        self._options = replace(setup.options, tools=tuple(tools))
        self._emit = emit
        self._batch: list[Any] | None = None
        self._count = len(records)
        self._reply: Reply | None = None
        self._first_token: float | None = None

    async def reply(self, model: Model, signal: Signal) -> Run | None:
        """Answers the latest request, or answers it again. None if there is no request.

        A new answer replaces the old one. Tool calls stay, so that nothing they did is done twice.
        """
        request = self._reopen()
        if request is None:
            return None
        started = time.perf_counter()
        ending = "failed"
        try:
            result = await model.generate(self._history(), self._options, self._take, signal)
            ending = _ENDINGS.get(result.stop_reason, "complete")
            self._conclude(result)
        except TabsideError as error:
            if error.code in _REFUSALS and request == self._count - 1:
                self._refuse(request)
            raise
        finally:
            if self._reply:
                await _finish(self._reply, ending, signal)
        waited = self._first_token and (self._first_token - started) * 1000
        return Run(result.stop_reason, result.usage, result.duration_ms, waited, result.warnings)

    async def prepare(self, model: Model, signal: Signal) -> None:
        """Has the model read all that will come before the user's next message."""
        self._records.append({"id": "", "role": "user", "status": "sent", "content": ""})
        known = self._history()[:-1] or [{"role": "system", "content": ""}]
        await model.prepare(known, self._options, signal)

    async def restore(self, signal: Signal) -> None:
        """Replaces the messages that are shown. Nothing derived is trusted from a save: it is derived again."""
        self._history()
        self._batch = []
        self._patch(("set", (), []))
        for index, record in enumerate(self._records):
            if record["role"] == "user":
                self._patch(("set", (index,), record))
                continue
            reply = Reply(record, index, self._output, self._kit, self._patch)
            if self._output:
                reply.grow(PartialParser().feed(record["text"]))
                with suppress(Rejected):
                    reply.set_output(await validate(parse_value(record["text"]), self._output))
            await _finish(reply, record["status"], signal)
        self._flush()

    def _history(self) -> list[Message]:
        structured = self._output is not None
        return model_history(self._records, self._system, structured=structured, spell=self._options.spell)

    def _reopen(self) -> int | None:
        records = self._records
        request = max((index for index, record in enumerate(records) if record["role"] == "user"), default=None)
        if request is None:
            return None
        if records[request]["status"] == "refused":
            records[request]["status"] = "sent"
            self._patch(("set", (request, "status"), "sent"))
        if records[-1]["role"] == "assistant" and not records[-1]["toolCalls"]:
            records.pop()
            self._drop_last()
        return request

    def _refuse(self, index: int) -> None:
        """The cause may be in a request that this one replaced before the model had seen it."""
        while index >= 0 and self._records[index]["role"] == "user":
            self._patch(("set", (index, "status"), "refused"))
            index -= 1

    def _take(self, event: Event) -> None:
        self._batch = []
        if event.type != "round_start":
            if self._first_token is None and self._is_written(event):
                self._first_token = time.perf_counter()
            self._current().take(event)
        elif self._reply:
            self._reply.close("complete")
            if not self._reply.has_calls:  # the answer was invalid, and this round corrects it
                self._drop_last()
            self._reply = None
        self._flush()

    def _is_written(self, event: Event) -> bool:
        """A structured answer's opening is forced, and may be shown before the model has read the prompt."""
        if isinstance(event, PartialEvent):
            return any(kind != "close" and value[0] not in ("", [], {}) for kind, _, *value in event.patches)
        return event.type != "text" or self._output is None

    def _conclude(self, result: GenerationResult) -> None:
        reason = result.stop_reason
        if result.has_output:
            self._current().set_output(result.output)
        elif reason == "context_limit":
            raise TabsideError("CONTEXT_OVERFLOW", "The chat no longer fits in the model's context. Start a new one.")
        elif reason == "max_rounds":
            raise TabsideError("MAX_ROUNDS", "The model used every round without giving an answer.")
        elif self._output and reason in ("max_tokens", "stop_string"):
            raise TabsideError("OUTPUT_TRUNCATED", "The answer was cut short before it was whole.")
        elif reason == "complete":
            self._current()  # an empty answer is an answer

    def _current(self) -> Reply:
        if self._reply is None:
            stamp = {"id": new_call_id(), "role": "assistant", "createdAt": new_message("assistant")["created_at"]}
            record = stamp | {"status": "streaming", "text": "", "reasoning": "", "toolCalls": []}
            self._reply = Reply(record, self._count, self._output, self._kit, self._patch)
            self._count += 1
        return self._reply

    def _report(self, call_id: str, status: str) -> None:
        self._current().set_call(call_id, status)

    def _drop_last(self) -> None:
        self._count -= 1
        self._patch(("set", ("length",), self._count))

    def _patch(self, patch: Any) -> None:
        if self._batch is None:
            self._emit([patch])
        else:
            self._batch.append(patch)

    def _flush(self) -> None:
        batch, self._batch = self._batch, None
        if batch:
            self._emit(batch)


async def _finish(reply: Reply, status: str, signal: Signal) -> None:
    try:
        if reply.tree:
            with suppress(Interrupted):
                await signal.race(reply.tree.checked())
    finally:
        reply.close(status)

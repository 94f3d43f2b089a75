"""One assistant message, as patches that build it while the model writes."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .._events import Event, PartialEvent, TextEvent, ToolErrorEvent, ToolResultEvent, ToolValidationErrorEvent
from .._tools import Output, Rejected, parse_arguments
from .approval import Denied
from .records import UNFINISHED_CALLS, Record
from .ui import Emit, Kit, UiTree


class Reply:
    """Besides the record's own fields, a message has what is derived from its text.

    `content` is the text, or the structured answer once that is whole and valid. A structured answer grows in
    `partial`, or in `ui` if it is made of components.
    """

    def __init__(self, record: Record, index: int, output: Output | None, kit: Kit | None, emit: Emit) -> None:
        self.has_calls = bool(record["toolCalls"])
        self.tree = UiTree(kit, (index, "ui"), emit) if kit else None
        self._index = index
        self._output = output
        self._emit = emit
        self._calls: dict[str, tuple[int, str]] = {}
        derived: dict[str, Any] = {"ui": []} if kit else {} if output else {"content": record["text"]}
        emit(("set", (index,), record | derived))

    def take(self, event: Event) -> None:
        if isinstance(event, TextEvent):
            self._emit(("append", (self._index, event.type), event.text))
            if event.type == "text" and not self._output:
                self._emit(("append", (self._index, "content"), event.text))
        elif isinstance(event, PartialEvent):
            self.grow(event.patches)
        elif isinstance(event, ToolResultEvent):
            self.set_call(event.call.id, "completed", output=event.output)
        elif isinstance(event, ToolErrorEvent):
            status = "denied" if isinstance(event.error, Denied) else "failed"
            self.set_call(event.call.id, status, error=getattr(event.error, "message", str(event.error)))
        elif isinstance(event, ToolValidationErrorEvent):
            raw, arguments = event.request, event.request.arguments
            with suppress(Rejected):
                arguments = parse_arguments(raw.arguments)
            self._add_call(id=raw.id, name=raw.name, arguments=arguments, status="invalid", error=event.error.message)
        elif event.type == "tool_call":
            call = event.call
            self._add_call(id=call.id, name=call.name, arguments=call.arguments.written, status="pending")

    def grow(self, patches: list[Any]) -> None:
        if self.tree:
            self.tree.feed(patches)
            return
        for kind, path, *value in patches:
            if kind != "close":
                self._emit((kind, (self._index, "partial", *path), *value))

    def set_call(self, call_id: str, status: str, **fields: Any) -> None:
        position, _ = self._calls[call_id]
        self._calls[call_id] = (position, status)
        for key, value in (fields | {"status": status}).items():
            self._emit(("set", (self._index, "toolCalls", position, key), value))

    def set_output(self, value: Any) -> None:
        converted = self._output and self._output.validate
        self._emit(("convert" if converted else "set", (self._index, "content"), value))

    def close(self, status: str) -> None:
        for call_id, (_, reached) in self._calls.items():
            if reached in UNFINISHED_CALLS:
                self.set_call(call_id, UNFINISHED_CALLS[reached])
        if self.tree:
            self.tree.close()
        self._emit(("set", (self._index, "status"), status))

    def _add_call(self, **call: Any) -> None:
        self.has_calls = True
        self._emit(("set", (self._index, "toolCalls", len(self._calls)), call))
        self._calls[call["id"]] = (len(self._calls), call["status"])

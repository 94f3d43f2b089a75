"""What the model said in one round, gathered as it streams."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._engine.protocol import Reasoning, Text
from .._events import Event, PartialEvent, TextEvent
from .._messages import Message, new_message
from .._schema import PartialParser


class Transcript:
    def __init__(self, round_index: int, emit: Callable[[Event], None], *, structured: bool) -> None:
        self._index = round_index
        self._emit = emit
        self._parser = PartialParser() if structured else None
        self._parts: list[dict[str, Any]] = []

    def add_text(self, chunk: Text | Reasoning) -> None:
        event = TextEvent(self._index, chunk.text, "text" if isinstance(chunk, Text) else "reasoning")
        if not self._parts or self._parts[-1]["type"] != event.type:
            self._parts.append({"type": event.type, "pieces": []})
        self._parts[-1]["pieces"].append(chunk.text)
        self._emit(event)
        if self._parser and event.type == "text":
            self._show(self._parser.feed(chunk.text))

    def add_call(self, part: dict[str, Any]) -> None:
        self._parts.append(part)

    def finish(self) -> None:
        """The text is whole, so a number at its end is too."""
        if self._parser and self.text:
            self._show(self._parser.finish())

    @property
    def text(self) -> str:
        return "".join(piece for part in self._parts if part["type"] == "text" for piece in part["pieces"])

    def messages(self, *, even_if_empty: bool) -> list[Message]:
        if all(part["type"] == "text" for part in self._parts):
            return [new_message("assistant", content=self.text)] if self._parts or even_if_empty else []
        parts = [{"type": p["type"], "text": "".join(p["pieces"])} if "pieces" in p else p for p in self._parts]
        return [new_message("assistant", content=parts)]

    def _show(self, patches: list[Any]) -> None:
        if patches:
            self._emit(PartialEvent(self._index, patches))

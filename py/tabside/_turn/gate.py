"""Holds a turn's tool calls to the application's choice, before any of them can reach a handler."""

from __future__ import annotations

from collections.abc import Callable

from .. import _limits
from .._engine.protocol import Chunk, RawCall
from .._errors import TabsideError
from .._tools import Choice


class CallGate:
    def __init__(self, choice: Choice, emit: Callable[[Chunk], None]) -> None:
        self.calls: list[RawCall] = []
        self._choice = choice
        self._emit = emit
        self._closed = choice.mode == "none"

    def __call__(self, chunk: Chunk) -> None:
        if isinstance(chunk, RawCall):
            self._admit(chunk)
            if self._choice.is_phase:  # a second call would void the first, so it waits for the end
                return
        self._emit(chunk)

    def close(self) -> None:
        """From here on the model is giving its final answer."""
        self._closed = True

    def finish(self) -> None:
        """The turn ended normally."""
        if self._choice.mode == "required" and not self.calls:
            raise _violation(f"The model had to call {self._choice.name or 'a tool'}, and called nothing.")
        if self._choice.is_phase:
            for call in self.calls:
                self._emit(call)

    def _admit(self, call: RawCall) -> None:
        if self._closed:
            raise _violation(f"The model called '{call.name}' while it had to give its final answer.")
        if self._choice.name not in (None, call.name):
            raise _violation(f"The model called '{call.name}' while only '{self._choice.name}' was allowed.")
        if self._choice.is_phase and self.calls:
            raise _violation(f"The model called '{call.name}' twice in a phase that allows one call.")
        self.calls.append(call)
        _limits.check_limit(len(self.calls), _limits.CALLS_PER_TURN, "tool calls in one turn")
        size = sum(len(made.arguments) for made in self.calls)
        _limits.check_limit(size, _limits.VALUE_CHARACTERS, "characters of tool arguments in one turn")


def _violation(message: str) -> TabsideError:
    return TabsideError("TOOL_PHASE_VIOLATION", message)

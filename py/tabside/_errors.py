"""The errors that tabside raises. docs/errors.md lists every code with its remedy.

TabsideError          any failure; `code` is stable
└── GenerationError   a generation failed after it began; `partial_result` holds the work so far
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._results import PartialResult


class TabsideError(Exception):
    """A failure with a stable `code`. The original error, if there was one, is `__cause__`."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


class GenerationError(TabsideError):
    """A generation that failed. The messages in `partial_result` can be appended and replayed."""

    def __init__(self, code: str, message: str, partial_result: PartialResult) -> None:
        super().__init__(code, message)
        self.partial_result = partial_result

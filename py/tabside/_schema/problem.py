"""What is wrong with a value, and where."""

from __future__ import annotations

from dataclasses import dataclass

from .json_text import brief


@dataclass(frozen=True)
class Problem:
    path: tuple[str | int, ...]
    """The keys and indexes that lead to the field; empty for the whole value."""
    message: str
    """Reads on from the field's name: "is required"."""

    def __str__(self) -> str:
        steps = (
            f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{brief(step)}]" for step in self.path
        )
        return f"{''.join(steps).removeprefix('.') or 'the value'} {self.message}"

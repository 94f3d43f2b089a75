"""Sizes past which input is refused with `LIMIT_EXCEEDED`. docs/limits.md states them."""

from __future__ import annotations

from ._errors import TabsideError

MESSAGES = 20_000
HISTORY_CHARACTERS = 8_000_000
CALL_CHARACTERS = 64_000_000  # with inline media
VALUE_CHARACTERS = 4_000_000
VALUE_ITEMS = 100_000
VALUE_DEPTH = 128
TOOLS = 512
CALLS_PER_TURN = 64
STOP_STRINGS = 256
STOP_STRING_CHARACTERS = 1024


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TabsideError("LIMIT_EXCEEDED", f"Too many {what}: the limit is {limit:,}.", {"limit": limit})

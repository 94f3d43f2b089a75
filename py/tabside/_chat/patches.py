"""How a chat's messages change. Patches are those of `_schema.partial`, from the list of messages, and two more:

("convert", path, value)     set the value that one of the application's validators gave
("set", ("length",), count)  keep the first `count` messages
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from .._schema import apply_patches
from .records import Record


def apply_chat_patches(messages: list[Record], patches: Iterable[Any]) -> list[Record]:
    """A new list, which shares all that did not change. For an edge in Python; the page has its own."""
    for cuts, run in groupby(patches, lambda patch: patch[1] == ("length",)):
        group = list(run)
        messages = messages[: group[-1][2]] if cuts else apply_patches(messages, group)
    return messages

"""What model families do differently, as data. No other code asks for a model by name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from .._engine.protocol import EngineInfo
from .splitters import Tags

THINK = Tags("<think>", "</think>")
QWEN_ENVELOPE = Tags("<tool_call>", "</tool_call>")


@dataclass(frozen=True)
class Profile:
    thinking: Tags | None = None
    """A model without these still has a `<think>` block at the very start of its reply read as reasoning."""
    strip: tuple[str, ...] = ()
    """Markers that the model leaks into its answers."""
    envelope: Tags | None = None
    """The model's own tool syntax. It is used where the bridge renders the chat template."""
    reserved: tuple[str, ...] = ()
    """Markers that mean something in a prompt although the tokenizer reads them as plain text."""
    guided: bool = False
    """Too small to choose tools or lay out components unaided. See `guided/`."""
    sampling: dict[str, float] = field(default_factory=dict)
    thinking_sampling: dict[str, float] = field(default_factory=dict)

    @property
    def markers(self) -> list[str]:
        return [marker for tags in (self.thinking, self.envelope) if tags for marker in (tags.open, tags.close)]


# Each row whose pattern occurs in the chat template, or in the model's name, adds its fields.
_BY_TEMPLATE: tuple[tuple[str, dict[str, Any]], ...] = (
    ("</think>", {"thinking": THINK}),
    (r"<\|channel>thought", {"thinking": Tags("<|channel>thought", "<channel|>"), "strip": ("<turn|>",)}),
    ("<function-name>", {"envelope": QWEN_ENVELOPE, "reserved": ("<tool_response>", "</tool_response>")}),
    ("named SmolLM", {"guided": True, "sampling": {"temperature": 0.2, "top_p": 0.9}}),
)
_BY_NAME: tuple[tuple[str, dict[str, Any]], ...] = (
    (
        "qwen3",
        {
            "thinking": THINK,
            "sampling": {"temperature": 0.7, "top_p": 0.8, "top_k": 20},
            "thinking_sampling": {"temperature": 0.6, "top_p": 0.95},
        },
    ),
    ("deepseek.r1", {"thinking": THINK, "sampling": {"temperature": 0.6, "top_p": 0.95}}),
    ("smollm2", {"guided": True, "sampling": {"temperature": 0.2, "top_p": 0.9}}),
)


def profile_of(info: EngineInfo) -> Profile:
    return _match(info.chat_template or "", info.model.lower())


@lru_cache(maxsize=16)
def _match(template: str, name: str) -> Profile:
    fields: dict[str, Any] = {}
    for text, rows in ((name, _BY_NAME), (template, _BY_TEMPLATE)):
        for pattern, row in rows:
            if re.search(pattern, text):
                fields |= row
    return Profile(**fields)

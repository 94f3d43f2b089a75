"""The engine contract, as the core sees it. `worker/bridge.ts` is the other side and documents each field."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from .._signal import Signal

Capability = Literal[
    "grammar", "schema", "prefix", "score", "count", "limit", "tools", "sessions", "reasoning", "exact_reuse",
    "image", "audio"
]  # fmt: skip
FinishReason = Literal["stop", "length", "context", "context_input", "cancelled"]
ChatMessage = dict[str, Any]

SAMPLING = (
    "temperature", "top_p", "top_k", "min_p", "repetition_penalty", "presence_penalty", "frequency_penalty", "seed"
)  # fmt: skip


@dataclass(frozen=True)
class EngineInfo:
    engine: str
    model: str
    backend: str | None = None
    threads: int | None = None
    context_size: int | None = None
    capabilities: frozenset[Capability] = frozenset()
    sampling: frozenset[str] = frozenset()
    control_tokens: tuple[str, ...] = ()
    chat_template: str | None = None
    reply_opening: Mapping[str, str] | None = None

    @property
    def media(self) -> tuple[str, ...]:
        return tuple(kind for kind in ("image", "audio") if kind in self.capabilities)

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    tools: list[dict[str, Any]] | None = None
    reasoning: bool | None = None
    sampling: dict[str, float] = field(default_factory=dict)
    max_tokens: int | None = None
    prefix: str | None = None
    grammar: str | None = None
    schema: Any = None
    top_tokens: int | None = None
    keep_tokens: list[str] | None = None


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Reasoning:
    text: str


@dataclass(frozen=True)
class RawCall:
    """A tool call as the model made it: nothing about it has been checked."""

    name: str
    arguments: str
    id: str | None = None


Chunk = Text | Reasoning | RawCall


@dataclass(frozen=True)
class Finish:
    reason: FinishReason
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    top_tokens: list[tuple[str, float]] | None = None


class Engine(Protocol):
    """A loaded model. Calls never overlap, except that `close` may come at any time."""

    @property
    def info(self) -> EngineInfo: ...

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        """Generate a reply. When `signal` fires, stop and finish as `cancelled`."""

    async def count(self, request: Request) -> int | None: ...

    async def prepare(self, request: Request, signal: Signal) -> None: ...

    async def release(self) -> None:
        """The turn is over: free what was held between its requests."""

    async def close(self) -> None: ...

"""What an engine, and a model client on top of it, report. JavaScript has the same tags, with camelCase fields."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

EngineState = Literal["idle", "loading", "ready", "error", "disposed"]


@dataclass(frozen=True)
class FetchProgress:
    """Bytes cover the whole model. `total_bytes` is 0 until every file's size is known."""

    file: str
    loaded_bytes: int
    total_bytes: int
    phase: Literal["fetch"] = "fetch"


@dataclass(frozen=True)
class InitProgress:
    backend: str
    phase: Literal["init"] = "init"


@dataclass(frozen=True)
class WarmupProgress:
    tokens_generated: int
    phase: Literal["warmup"] = "warmup"


@dataclass(frozen=True)
class ReadyProgress:
    phase: Literal["ready"] = "ready"


EngineProgress = FetchProgress | InitProgress | WarmupProgress | ReadyProgress


@dataclass(frozen=True)
class TokenEvent:
    """A model client's answer has the kind `text`; an engine's has `token`."""

    text: str
    kind: Literal["token", "thinking", "text"] = "token"


@dataclass(frozen=True)
class CallEvent:
    id: str
    name: str
    args: Any
    kind: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True)
class UsageEvent:
    prompt_tokens: int
    output_tokens: int
    decode_ms: float
    kind: Literal["usage"] = "usage"


@dataclass(frozen=True)
class ErrorEvent:
    """`recoverable`: another `generate` on this engine may succeed."""

    message: str
    recoverable: bool
    code: str = "ENGINE_ERROR"
    kind: Literal["error"] = "error"


EngineEvent = TokenEvent | CallEvent | UsageEvent | ErrorEvent


@dataclass(frozen=True)
class ClientUsage:
    prompt_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class ClientUsageEvent:
    usage: ClientUsage
    kind: Literal["usage"] = "usage"


@dataclass(frozen=True)
class ClientErrorEvent:
    message: str
    code: str
    retryable: bool
    kind: Literal["error"] = "error"


ClientEvent = TokenEvent | CallEvent | ClientUsageEvent | ClientErrorEvent

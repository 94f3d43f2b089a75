"""One model turn: it lowers history, picks the route and the constraint, and emits text, reasoning and calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._checks import Spell
from .._engine.protocol import Chunk, Engine, EngineInfo
from .._results import GenerationWarning
from .._signal import Signal
from .constrained import constrained_turn
from .gate import CallGate
from .native import is_native, native_turn
from .profiles import profile_of
from .request import TurnEnd, TurnRequest
from .steps import Steps, Stopped

__all__ = ["TurnEnd", "TurnRequest", "run_turn", "warnings_for"]


async def run_turn(engine: Engine, request: TurnRequest, emit: Callable[[Chunk], None], signal: Signal) -> TurnEnd:
    """Calls are emitted whole but unchecked, with the engine's own ids if it has any."""
    gate = CallGate(request.choice, emit)
    steps = Steps(engine, request, gate, signal)
    try:
        await (native_turn(steps, gate) if is_native(engine.info, request) else constrained_turn(steps))
    except Stopped as stopped:
        return TurnEnd(stopped.reason, steps.usage, stopped.context_limit)
    finally:
        await engine.release()
    gate.finish()
    return TurnEnd("stop", steps.usage)


def warnings_for(info: EngineInfo, request: TurnRequest, spell: Spell = str) -> list[GenerationWarning]:
    return [
        GenerationWarning(
            "UNSUPPORTED_SETTING", spell(name), f"'{spell(name)}' has no effect on {info.model} ({info.engine})."
        )
        for name in _without_effect(info, request)
    ]


def _without_effect(info: EngineInfo, request: TurnRequest) -> Iterator[str]:
    yield from (name for name in request.sampling if name not in info.sampling)
    if request.max_tokens is not None and not info.can("limit"):
        yield "max_tokens_per_round"
    if request.reasoning is not None:
        thinks = profile_of(info).thinking is not None
        opening = info.reply_opening
        switchable = opening["on"] != opening["off"] if opening else info.can("reasoning")
        no_room = request.reasoning and request.output and not info.can("prefix")
        if no_room or (request.reasoning != thinks and not (thinks and switchable)):
            yield "reasoning"

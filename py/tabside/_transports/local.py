"""A transport on this device, which can also be opened as a whole model."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from .._engine.protocol import Engine
from .._errors import TabsideError
from .._messages import parts_of
from .._signal import Signal
from .ag_ui import Run
from .transport import Transport


@dataclass(frozen=True, kw_only=True)
class LocalTransport(Transport):
    load: Callable[[Signal], Awaitable[Engine]] | None
    """The engine behind the transport, for a model to keep. None if every request must go through `send`."""


def called_tools(run: Run) -> set[str]:
    return {call["name"] for message in run.messages for call in parts_of(message, "tool_call")}


def refuse_tools(run: Run, name: str) -> None:
    if run.tools or called_tools(run):
        message = f"{name} takes no tools. Use {name}_tools, or load it as a model and use model.transport()."
        raise TabsideError("FEATURE_UNSUPPORTED", message)

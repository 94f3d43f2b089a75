"""A model that says what you tell it to, behind the real core. It downloads nothing and needs no browser."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ._api.model import LanguageModel
from ._api.runtime import port
from ._api.tasks import readable
from ._checks import TEXT, Check, instance, integer, number, read_record
from ._engine.protocol import Request
from ._engine.scripted import ScriptedEngine
from ._model import Model

__all__ = ["Request", "ScriptedModel", "scripted_model"]

_NAMES = instance((list, tuple, set, frozenset), "a list of names")
_CHECKS = {
    "script": Check(
        lambda value: callable(value) or (isinstance(value, Iterable) and not isinstance(value, (str, dict))),
        "a list of replies or a function",
    ),
    "context_size": integer(1),
    "delay_ms": number(0),
    "capabilities": _NAMES,
    "sampling": _NAMES,
    "chat_template": TEXT,
}


class ScriptedModel(LanguageModel):
    def __init__(self, engine: ScriptedEngine) -> None:
        super().__init__(Model(engine, port))
        self.requests = engine.requests
        """Every request that has reached the engine."""


def scripted_model(script: Iterable[Any] | Callable[[Request], Any], **options: Any) -> ScriptedModel:
    """Each request to the engine takes the next reply, or asks the function for one.

    A reply is text, or a dict of `reasoning`, `text` (a string, or a list of tokens), `tool_calls` (each with `name`
    and `arguments`), `after` (text that follows the calls), `error` (then fail) and `hang` (then wait until cancelled).
    The options are `context_size`, `delay_ms` (before each token), `capabilities`, `sampling` and `chat_template`.
    """
    with readable:
        return ScriptedModel(ScriptedEngine(**read_record({"script": script or [], **options}, _CHECKS)))

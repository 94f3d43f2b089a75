"""One `generate` of the engine API, as one round of the core's."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

from .. import _limits
from .._checks import ANY, BOOLEAN, RECORD, TEXT, Spell, instance, integer, one_of, read_record, show
from .._errors import TabsideError
from .._events import Event, RoundStartEvent, TextEvent, ToolEvent, ToolValidationErrorEvent
from .._messages import Message, read_messages
from .._model import Model
from .._options import SAMPLING_CHECKS, read_options
from .._schema import compile_schema
from .._signal import Signal
from .._tools import NO_ARGUMENTS, Tool
from .._turn.profiles import THINK, profile_of
from .._turn.splitters import Tags
from .config import read_complete
from .events import CallEvent, EngineEvent, TokenEvent, UsageEvent
from .streams import TEXTS, call_event, event_id

LIST = instance((list, tuple), "a list")
_CHECKS = {
    "max_new_tokens": integer(1, 2**31 - 1),
    **{name: SAMPLING_CHECKS[name] for name in ("temperature", "top_p", "top_k")},
    "stop": TEXTS,
    "tools": LIST,
    "enable_thinking": BOOLEAN,
}
_CORE_NAMES = {"max_new_tokens": "max_tokens_per_round", "stop": "stop_strings", "enable_thinking": "reasoning"}
_DEFAULTS: dict[str, Any] = {"max_new_tokens": 512, "temperature": 0}


class Turn:
    """Input is checked when the turn is made, so that a mistake costs no download."""

    def __init__(self, messages: Any, given: Any, spell: Spell, resolve_media: Any = None) -> None:
        """Media data is bytes, or with `resolve_media` the key that it knows them by."""
        options = _DEFAULTS | read_record(given, _CHECKS, spell)
        options["tools"] = [_read_tool(spec, spell) for spec in options.get("tools", ())]
        self._messages = _read_messages(messages, spell)
        if any(not isinstance(message["content"], str) for message in self._messages):
            options["media"] = {"images": {}, "audio": {}, "resolve": resolve_media}
        self._options = read_options(
            {_CORE_NAMES.get(name, name): value for name, value in options.items()} | {"max_rounds": 1}
        )

    async def run(
        self, model: Model, tags: Tags | None, emit: Callable[[EngineEvent], None], signal: Signal
    ) -> UsageEvent:
        """Reasoning is emitted as tokens between `tags`, or the model's own, for `split_thinking` to find."""
        marks = tags or profile_of(model.engine.info).thinking or THINK
        started = time.perf_counter()
        thinking = False

        def on_event(event: Event) -> None:
            nonlocal started, thinking
            if isinstance(event, RoundStartEvent):
                started = time.perf_counter()
                return
            if thinking != (event.type == "reasoning"):
                thinking = not thinking
                if mark := marks.open if thinking else marks.close:
                    emit(TokenEvent(mark))
            if isinstance(event, TextEvent):
                emit(TokenEvent(event.text))
            elif isinstance(event, ToolEvent):
                emit(CallEvent(event_id(), event.call.name, event.call.arguments))
            elif isinstance(event, ToolValidationErrorEvent):
                emit(call_event(event.request, event_id()))

        result = await model.generate(self._messages, self._options, on_event, signal)
        if limit := result.context_limit:
            what = f"The prompt's {limit.input_tokens} tokens do" if limit.phase == "input" else "The reply does"
            raise TabsideError(
                "CONTEXT_OVERFLOW", f"{what} not fit the context window of {limit.capacity_tokens} tokens."
            )
        usage = result.usage
        return UsageEvent(usage.input_tokens or 0, usage.output_tokens or 0, (time.perf_counter() - started) * 1000)


def _read_tool(given: Any, spell: Spell) -> Tool:
    spec = read_complete(given, {"type": one_of("function"), "function": RECORD}, ("function",), spell, "tools")
    checks = {"name": TEXT, "description": TEXT, "parameters": ANY, "strict": BOOLEAN}
    tool = read_complete(spec["function"], checks, ("name",), spell, "tools.function")
    parameters = tool.get("parameters", NO_ARGUMENTS)
    return Tool(tool["name"], tool.get("description", ""), compile_schema(parameters, f"tool '{tool['name']}'"))


def _read_messages(given: Any, spell: Spell) -> list[Message]:
    if not (isinstance(given, (list, tuple)) and given):
        raise TabsideError(
            "INVALID_MESSAGE",
            f"messages must be a list such as [{{'role': 'user', 'text': 'Hello'}}], not {show(given)}.",
        )
    _limits.check_limit(len(given), _limits.MESSAGES, "messages")
    try:
        return read_messages(
            [_read_message(raw, spell, f"messages[{index}]") for index, raw in enumerate(given)], spell
        )
    except TabsideError as error:
        if error.code.endswith("_OPTION"):
            raise TabsideError("INVALID_MESSAGE", error.message) from None
        raise


def _read_message(given: Any, spell: Spell, where: str) -> Message:
    checks = {"role": one_of("system", "user", "assistant"), "text": TEXT, "media": LIST}
    message = read_complete(given, checks, ("role", "text"), spell, where)
    if not message.get("media"):
        return {"role": message["role"], "content": message["text"]}
    if message["role"] != "user":
        raise TabsideError("INVALID_MESSAGE", f"{where} has media, which only a user's message can carry.")
    media = [_read_media(part, spell, f"{where}.media") for part in message["media"]]
    return {"role": "user", "content": [*media, {"type": "text", "text": message["text"]}]}


def _read_media(given: Any, spell: Spell, where: str) -> Mapping[str, Any]:
    checks = {
        "kind": one_of("image", "audio"),
        "data": instance((str, bytes, bytearray, memoryview), "bytes"),
        "mime_type": TEXT,
    }
    part = read_complete(given, checks, tuple(checks), spell, where)
    return {"type": part["kind"], "source": {"type": "file", "value": part["data"], "mime_type": part["mime_type"]}}

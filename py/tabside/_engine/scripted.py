"""An engine that says what it is told to. It proves contracts, never a model."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .._checks import ANY, BOOLEAN, TEXT, Check, Spell, instance, read_record
from .._errors import TabsideError
from .._json import to_text
from .._signal import Interrupted, Signal
from .._tools import settled
from .protocol import SAMPLING, Capability, Chunk, EngineInfo, Finish, RawCall, Reasoning, Request, Text

_TOKEN = 4
_REPLY = {
    "reasoning": TEXT,
    "text": Check(
        lambda value: isinstance(value, (str, list)) and all(isinstance(token, str) for token in value),
        "a string or a list of tokens",
    ),
    "tool_calls": instance(list, "a list of calls"),
    "after": TEXT,
    "error": TEXT,
    "hang": BOOLEAN,
}


class ScriptedEngine:
    """Each request takes the script's next reply, or asks the script for one if it is a function.

    A reply is text, or a dict of `reasoning`, `text` (a string, or a list of tokens), `tool_calls`, `after` (text that
    follows the calls), `error` (then fail) and `hang` (then wait until cancelled). A token is four characters.
    """

    def __init__(
        self,
        script: Iterable[Any] | Callable[[Request], Any],
        *,
        context_size: int = 1_000_000,
        delay_ms: float = 0,
        capabilities: Iterable[Capability] = ("tools", "count", "limit"),
        sampling: Iterable[str] = SAMPLING,
        chat_template: str | None = None,
        spell: Spell = str,
    ) -> None:
        self.info = EngineInfo(
            "scripted",
            "scripted",
            context_size=context_size,
            capabilities=frozenset(capabilities),
            sampling=frozenset(sampling),
            control_tokens=("<|im_start|>", "<|im_end|>"),
            chat_template=chat_template,
        )
        self.requests: list[Request] = []
        self.prepared: list[Request] = []
        self._script = script if callable(script) else deque(script)
        self._context_size = context_size
        self._delay = delay_ms / 1000
        self._spell = spell

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        self.requests.append(request)
        prompt = await self.count(request)
        if prompt >= self._context_size:
            return Finish("context_input", prompt, 0, 0)
        tokens = 0
        with suppress(Interrupted):
            reply = await self._next(request, signal)
            for chunk in _chunks(reply):
                if tokens == request.max_tokens or prompt + tokens >= self._context_size:
                    return Finish("length" if tokens == request.max_tokens else "context", prompt, 0, tokens)
                if self._delay:
                    await signal.race(asyncio.sleep(self._delay))
                if signal.is_set():
                    raise Interrupted
                tokens += 1
                emit(chunk)
            if "error" in reply:
                raise TabsideError("ENGINE_ERROR", reply["error"])
            if not reply.get("hang"):
                return Finish("stop", prompt, 0, tokens + 1)
            await signal.wait()
        return Finish("cancelled", prompt, 0, tokens)

    async def count(self, request: Request) -> int:
        return sum(1 + len(str(message["content"])) // _TOKEN for message in request.messages)

    async def prepare(self, request: Request, signal: Signal) -> None:
        self.prepared.append(request)

    async def release(self) -> None:
        """Nothing is held between requests."""

    async def close(self) -> None:
        """Nothing was acquired."""

    async def _next(self, request: Request, signal: Signal) -> dict[str, Any]:
        if callable(self._script):
            reply = await signal.race(settled(self._script(request)))
        elif self._script:
            reply = self._script.popleft()
        else:
            raise TabsideError("ENGINE_ERROR", "The script has no reply left.")
        return {"text": reply} if isinstance(reply, str) else read_record(reply, _REPLY, self._spell, "reply")


def _chunks(reply: dict[str, Any]) -> Iterator[Chunk]:
    yield from map(Reasoning, _tokens(reply.get("reasoning", "")))
    yield from map(Text, _tokens(reply.get("text", "")))
    for given in reply.get("tool_calls", ()):
        call = read_record(given, {"name": TEXT, "arguments": ANY, "id": TEXT}, where="A scripted call")
        arguments = given.get("arguments", {})
        text = arguments if isinstance(arguments, str) else to_text(arguments)
        yield RawCall(call.get("name", ""), text, call.get("id"))
    yield from map(Text, _tokens(reply.get("after", "")))


def _tokens(text: str | list[str]) -> Iterable[str]:
    return text if isinstance(text, list) else (text[at : at + _TOKEN] for at in range(0, len(text), _TOKEN))

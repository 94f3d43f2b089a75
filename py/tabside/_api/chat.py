"""A chat for Python users. It holds the messages, and the core says what happens to them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, TypeVar

from .. import _limits
from .._chat import Conversation, Run, Setup, apply_chat_patches, read_saved, save
from .._checks import FUNCTION, RECORD, TEXT, instance, read_record
from .._errors import TabsideError
from .._json import copy_json
from .._messages import new_call_id, new_message
from .._options import NOTIFICATIONS
from .._signal import Signal
from .model import LanguageModel
from .options import read_call, read_listener
from .tasks import Job, readable

T = TypeVar("T")
Record = dict[str, Any]

_OWN = {
    "model": instance(LanguageModel, "a model from tabside.load_language_model"),
    "system": TEXT,
    "needs_approval": RECORD,
    "approve": FUNCTION,
    "on_change": FUNCTION,
}


class Chat:
    """Actions take turns, and a new one stops the reply before it. `messages` is replaced, never changed."""

    def __init__(self, model: LanguageModel, options: dict[str, Any]) -> None:
        own = read_record({name: options.pop(name, None) for name in _OWN} | {"model": model or False}, _OWN)
        if name := next((name for name in (*NOTIFICATIONS, "cancel_event") if name in options), None):
            raise TabsideError("UNKNOWN_OPTION", f"A chat takes no '{name}'. Use on_change and stop().")
        core = read_call("", options).options
        gates = own.get("needs_approval", {})
        if unknown := set(gates) - {tool.name for tool in core.tools}:
            raise TabsideError("INVALID_OPTION", f"'needs_approval' names {unknown.pop()!r}, which is not a tool.")
        if gates and "approve" not in own:
            raise TabsideError("INVALID_OPTION", "'needs_approval' needs an 'approve' function to ask.")
        self.model = model
        self.messages: list[Record] = []
        self.last_run: Run | None = None
        self._approve: Any = own.get("approve")
        self._on_change = read_listener("on_change", own.get("on_change", lambda _: None))
        self._setup = Setup(core, own.get("system", ""), gates=gates, ask=self._ask)
        self._latest: Job[Any] | None = None

    async def send(self, content: str | Sequence[Mapping[str, Any]]) -> Record:
        """Adds a user's message and answers it. Gives the last message. After a failure the messages are kept."""
        with readable:
            if not isinstance(content, (str, list)):
                raise TabsideError("INVALID_MESSAGE", "Send text or a list of parts.")
            stamp = {"id": new_call_id(), "role": "user", "createdAt": new_message("user")["created_at"]}
            message = stamp | {"status": "sent", "content": copy_json(content, "content", _limits.CALL_CHARACTERS)}

            async def add_and_reply(signal: Signal) -> Record:
                self._apply([("set", (len(self.messages),), message)])
                await self._reply(signal)
                return self.messages[-1]

            return await self._act(add_and_reply)

    async def retry(self) -> None:
        """Answers the latest request again. Tools that have run are not run again."""
        await self._act(self._reply)

    async def stop(self) -> None:
        """Ends the reply and its tools. What has arrived stays."""
        await self._act(lambda _: asyncio.sleep(0))

    async def prepare(self) -> None:
        """Has the model read all that will come before the next message."""
        await self._act(lambda signal: self._conversation(self.save()).prepare(self.model._core, signal))

    def save(self) -> dict[str, Any]:
        """Plain JSON, which a JavaScript chat reads too."""
        return deepcopy(save(self.messages))

    async def restore(self, saved: Mapping[str, Any] | str) -> None:
        """If `saved` cannot be read, the messages stay as they are."""
        await self._act(lambda signal: self._conversation(saved).restore(signal))

    async def _act(self, work: Callable[[Signal], Awaitable[T]]) -> T:
        before = self._latest.task if self._latest else None
        if self._latest:
            self._latest.signal.set()

        async def in_turn(signal: Signal) -> T:
            if before:
                await asyncio.wait([before])
            return await work(signal)

        self._latest = job = Job(in_turn, None)
        with readable:
            return await job.result()

    async def _reply(self, signal: Signal) -> None:
        self.last_run = None
        self.last_run = await self._conversation(save(self.messages)).reply(self.model._core, signal)

    def _conversation(self, saved: Any) -> Conversation:
        return Conversation(read_saved(saved), self._setup, self._apply)

    def _apply(self, patches: list[Any]) -> None:
        self.messages = apply_chat_patches(self.messages, patches)
        self._on_change(self.messages)

    def _ask(self, call_id: str) -> Any:
        return self._approve(next(call for call in self.messages[-1]["toolCalls"] if call["id"] == call_id))


def create_chat(model: LanguageModel, **options: Any) -> Chat:
    """A conversation with `model`. It takes the options of `generate`, without listeners, and these:

    Args:
        system: The system prompt.
        needs_approval: For each guarded tool's name, True, or a function of the arguments that says whether to ask.
        approve: Given a guarded call, gives True to run it. Anything else denies, and a string tells the model why.
        on_change: Given the messages, each time that they change.
    """
    with readable:
        return Chat(model, options)

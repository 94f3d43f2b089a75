"""Chrome's built-in model as an engine.

History goes into `initialPrompts`, which Chrome never trims, so an input that does not fit fails
loudly. A session is used again only for a request that continues exactly what it holds.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .. import _limits
from .._engine.bridge import LoadProgress
from .._engine.protocol import Capability, ChatMessage, Chunk, EngineInfo, Finish, RawCall, Request, Text
from .._errors import TabsideError
from .._json import from_text, to_text
from .._port.peer import Port
from .._signal import Interrupted, Signal, acquire
from .chrome_format import explain, media_kinds, session_options, to_native
from .chrome_sessions import ChromeSettings, Sessions, availability

# The turn markers of the Gemma and Phi families, which Chrome and Edge ship.
_CONTROL_TOKENS = (
    "<start_of_turn>", "<end_of_turn>", "<|turn>", "<turn|>", "<|system|>", "<|user|>", "<|assistant|>", "<|end|>"
)  # fmt: skip


@dataclass(frozen=True)
class _Held:
    """A session, and exactly what it holds."""

    handle: int
    options: dict[str, Any]
    messages: list[ChatMessage]
    wrote_json: bool = False

    def holds(self, history: list[ChatMessage]) -> bool:
        """The session's own last reply comes back with its control tokens broken up, and a call's JSON respaced."""
        if not (self.messages and history and isinstance(reply := history[-1]["content"], str)):
            return False
        reply, written = reply.replace("\u200b", ""), self.messages[-1]["content"]
        if self.wrote_json and reply != written:
            with suppress(ValueError):
                reply = written if reply == to_text(from_text(written)) else reply
        return self.messages == [*history[:-1], history[-1] | {"content": reply}]


class ChromeEngine:
    """Serves one run. `WarmChromeEngine` serves a loaded model."""

    def __init__(self, port: Port, settings: ChromeSettings, on_created: Callable[[], None] | None = None) -> None:
        capabilities: set[Capability] = {"schema", "sessions", "count", "image", "audio"}
        if settings.native_tools:
            capabilities.add("tools")
        self.info = EngineInfo(
            "chrome", "built-in", capabilities=frozenset(capabilities), control_tokens=_CONTROL_TOKENS
        )
        self._port = port
        self._settings = settings
        self._sessions = Sessions(port, settings, on_created)
        self._bitmaps: dict[int, int] = {}
        self._latest: _Held | None = None

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        reply = _Reply(emit)
        try:
            await self._decode(request.messages, signal)
            history, new = _split(request.messages)
            options = self._options(request)
            session, continued = await self._session_for(options, history, request, signal)
            self._latest = _Held(session, options, [])
            call = self._call(session, new, request.schema)
            read = await signal.race(self._port.call("chrome.measure", call))
            before, after = await signal.race(self._port.call("chrome.prompt", call, emit=reply.add))
        except Interrupted:
            return Finish("cancelled")
        except _Overflow:
            return Finish("context" if reply.size else "context_input")
        except TabsideError as error:
            if error.details.get("name") == "QuotaExceededError":
                return Finish("context") if reply.size else Finish("context_input", error.details.get("requested"))
            raise explain(error, constrained=request.schema is not None, media=bool(media_kinds(request.messages)))  # noqa: B904
        if not reply.has_calls:
            said = [*request.messages, {"role": "assistant", "content": reply.text}]
            self._latest = _Held(session, options, said, wrote_json=request.schema is not None)
        written = after - read if read is not None and after is not None and after >= read else None
        return Finish("stop", read, before if continued else 0, written)

    async def count(self, request: Request) -> int | None:
        signal = Signal()
        session = await self._sessions.create(self._options(request), [], signal)
        try:
            tokens: int | None = await self._port.call("chrome.measure", self._call(session, request.messages, None))
            return tokens
        finally:
            await self._sessions.destroy(session)

    async def prepare(self, request: Request, signal: Signal) -> None:
        """A run keeps nothing for later."""

    async def release(self) -> None:
        await self.close()

    async def close(self) -> None:
        self._latest = None
        self._release_bitmaps()
        await self._sessions.destroy_all()

    def _options(self, request: Request) -> dict[str, Any]:
        settings = self._settings
        tools = request.tools or [] if settings.native_tools else None
        return session_options(settings.output_language, settings.input_languages, media_kinds(request.messages), tools)

    def _call(self, session: int, messages: list[ChatMessage], schema: Any) -> dict[str, Any]:
        return {
            "session": session,
            "messages": self._native(messages),
            "schema": schema,
            "custom": self._settings.custom,
        }

    def _native(self, messages: list[ChatMessage]) -> list[dict[str, Any]]:
        return [to_native(message, self._bitmaps) for message in messages]

    async def _session_for(
        self, options: dict[str, Any], history: list[ChatMessage], request: Request, signal: Signal
    ) -> tuple[int, bool]:
        """A session that holds `history`, and whether it had read it already."""
        latest, self._latest = self._latest, None
        if latest and latest.options == options and latest.holds(history):
            return latest.handle, True
        if latest:
            await self._sessions.destroy(latest.handle)
        return await self._open(options, history, signal)

    async def _open(self, options: dict[str, Any], history: list[ChatMessage], signal: Signal) -> tuple[int, bool]:
        return await self._sessions.create(options, self._native(history), signal), False

    async def _decode(self, messages: list[ChatMessage], signal: Signal) -> None:
        def start(blob: int, _stop: Signal) -> Awaitable[int]:
            return self._port.call("chrome.decode", blob)

        release = partial(self._port.notify, "object.release")
        for content in (message["content"] for message in messages if not isinstance(message["content"], str)):
            for part in content:
                if part["type"] == "image" and part["blob"] not in self._bitmaps:
                    self._bitmaps[part["blob"]] = await acquire(partial(start, part["blob"]), release, signal)

    def _release_bitmaps(self) -> None:
        while self._bitmaps:
            self._port.notify("object.release", self._bitmaps.popitem()[1])


class WarmChromeEngine(ChromeEngine):
    """Keeps two sessions between turns: the latest, to continue, and its history, to clone for another question.

    Within a turn it keeps a third. The choice of a tool is no part of later prompts, so it is asked of a clone.
    """

    _base: _Held | None = None
    _fork: _Held | None = None

    @classmethod
    async def load(cls, port: Port, settings: ChromeSettings, signal: Signal) -> WarmChromeEngine:
        engine = cls(port, settings)
        options = engine._options(Request([]))
        try:
            await engine._hold(options, [], signal)
        except BaseException as error:
            await engine.close()
            if isinstance(error, Interrupted):
                raise TabsideError("ABORTED", "Loading was cancelled.") from None
            raise explain(error) if isinstance(error, TabsideError) else error  # noqa: B904
        lacking = set()
        for kind in ("image", "audio"):
            if await availability(port, options | {"expectedInputs": [{"type": kind}]}) in ("unavailable", "unknown"):
                lacking.add(kind)
        capabilities = frozenset(name for name in engine.info.capabilities if name not in lacking)
        engine.info = replace(engine.info, capabilities=capabilities, context_size=engine._sessions.context_window)
        return engine

    async def prepare(self, request: Request, signal: Signal) -> None:
        history = _split(request.messages)[0]
        if not (media_kinds(request.messages) or (self._latest and self._latest.holds(history))):
            # If the history does not fit, the generation that follows says so.
            with suppress(TabsideError):
                await self._hold(self._options(request), history, signal)

    async def release(self) -> None:
        self._release_bitmaps()
        await self._drop_fork()
        if self._latest and (not self._latest.messages or media_kinds(self._latest.messages)):
            latest, self._latest = self._latest, None
            await self._sessions.destroy(latest.handle)

    async def _session_for(
        self, options: dict[str, Any], history: list[ChatMessage], request: Request, signal: Signal
    ) -> tuple[int, bool]:
        fork = self._fork
        if fork and (fork.options, fork.messages) == (options, history):
            latest, self._latest, self._fork = self._latest, None, None
            if latest:
                await self._sessions.destroy(latest.handle)
            return fork.handle, True
        await self._drop_fork()
        session, continued = await super()._session_for(options, history, request, signal)
        base = self._base
        if request.schema is not None and not (base and (base.options, base.messages) == (options, history)):
            self._fork = _Held(session, options, history)
            if copy := await self._sessions.clone(session, signal):
                return copy, continued
            self._fork = None
        return session, continued

    async def _drop_fork(self) -> None:
        fork, self._fork = self._fork, None
        if fork:
            await self._sessions.destroy(fork.handle)

    async def _open(self, options: dict[str, Any], history: list[ChatMessage], signal: Signal) -> tuple[int, bool]:
        if not media_kinds(history):
            base = self._base
            held = await self._hold(options, history, signal)
            if copy := await self._sessions.clone(held.handle, signal):
                return copy, held is base
        return await super()._open(options, history, signal)

    async def _hold(self, options: dict[str, Any], history: list[ChatMessage], signal: Signal) -> _Held:
        old = self._base
        if old and (old.options, old.messages) == (options, history):
            return old
        # The new session comes first: Chrome unloads its model when the last one goes.
        self._base = _Held(await self._sessions.create(options, self._native(history), signal), options, history)
        if old:
            await self._sessions.destroy(old.handle)
        return self._base


async def load_chrome(port: Port, on_progress: Callable[[LoadProgress], None], signal: Signal) -> WarmChromeEngine:
    """Asking for this engine is consent to its download, as it is for any other."""
    loading = True

    def progress(percent: int) -> None:
        if loading:
            on_progress(LoadProgress("fetch", fraction=percent / 100))

    events: dict[str, Callable[[Any], Any]] = {"download_required": lambda _: True, "download_progress": progress}
    try:
        return await WarmChromeEngine.load(port, ChromeSettings(events=events), signal)
    finally:
        loading = False


def _split(messages: list[ChatMessage]) -> tuple[list[ChatMessage], list[ChatMessage]]:
    """The history, and the user's messages and tool results that follow it."""
    end = len(messages)
    while end and messages[end - 1]["role"] in ("user", "tool"):
        end -= 1
    return messages[:end], messages[end:]


class _Overflow(Exception):
    """Chrome has dropped old turns to make room, so what follows would answer another conversation."""


class _Reply:
    def __init__(self, emit: Callable[[Chunk], None]) -> None:
        self.size = 0
        self.has_calls = False
        self._emit = emit
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, chunk: str | dict[str, Any]) -> None:
        if isinstance(chunk, dict) and "overflow" in chunk:
            raise _Overflow
        self.size += len(chunk if isinstance(chunk, str) else chunk["arguments"])
        _limits.check_limit(self.size, _limits.VALUE_CHARACTERS, "characters in one reply")
        if isinstance(chunk, str):
            self._pieces.append(chunk)
            self._emit(Text(chunk))
        else:
            self.has_calls = True
            self._emit(RawCall(chunk["name"], chunk["arguments"], chunk["id"]))

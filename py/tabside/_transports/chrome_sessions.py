"""Opening and destroying Chrome's sessions: exact availability first, and no download without consent."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._errors import TabsideError
from .._port.peer import Port
from .._signal import Interrupted, Signal, acquire
from .._tools import settled
from .chrome_format import explain

_NO_TOOLS = (
    "This Chrome has no typed tool API: it is behind the flag AIPromptAPIToolUse. "
    "loadLanguageModel(undefined, { engine: 'chrome' }) calls tools without it."
)


@dataclass(frozen=True)
class ChromeSettings:
    output_language: str = "en"
    input_languages: tuple[str, ...] = ("en",)
    native_tools: bool = False
    events: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    create_session: int | None = None
    """The host's handle for the application's function."""
    custom: Any = None
    """The application's own native prompt, or the host's handle for it."""


class Sessions:
    """Every session that is opened here is destroyed exactly once, by `destroy` or `destroy_all`."""

    def __init__(self, port: Port, settings: ChromeSettings, on_created: Callable[[], None] | None = None) -> None:
        self.context_window: int | None = None
        self._port = port
        self._settings = settings
        self._on_created = on_created
        self._open: set[int] = set()

    async def create(self, options: dict[str, Any], messages: list[dict[str, Any]], signal: Signal) -> int:
        await signal.race(self._check(options))
        call = {"options": options, "messages": messages, "factory": self._settings.create_session}
        reports: list[asyncio.Future[Any]] = []

        def on_progress(fraction: float) -> None:
            if not signal.is_set():
                reports.append(asyncio.ensure_future(self._tell("download_progress", round(fraction * 100))))

        def start(stop: Signal) -> Awaitable[Any]:
            value = call | {"custom": self._settings.custom}
            return self._port.call("chrome.create", value, emit=on_progress, signal=stop)

        try:
            session = await self._adopt(await acquire(start, self._discard, signal))
        except TabsideError:
            await self._tell("session_state", "error")
            raise
        await asyncio.gather(*reports)
        return session

    async def clone(self, session: int, signal: Signal) -> int | None:
        copy = await acquire(lambda stop: self._port.call("chrome.clone", session, signal=stop), self._discard, signal)
        return await self._adopt(copy) if copy else None

    async def destroy(self, session: int) -> None:
        if session in self._open:
            self._open.remove(session)
            self._port.notify("object.release", session)
            await self._tell("session_state", "destroyed")

    async def destroy_all(self) -> None:
        await asyncio.gather(*map(self.destroy, sorted(self._open)))

    async def _adopt(self, created: dict[str, Any]) -> int:
        handle: int = created["handle"]
        self._open.add(handle)
        self.context_window = created["contextWindow"]
        await self._tell("session_state", "created")
        if self._on_created:
            self._on_created()
        return handle

    def _discard(self, created: dict[str, Any] | None) -> None:
        if created:
            self._port.notify("object.release", created["handle"])

    async def _check(self, options: dict[str, Any]) -> None:
        settings = self._settings
        status = await availability(self._port, options, settings.custom)
        if status == "missing":
            if settings.create_session and not settings.native_tools:
                return
            raise TabsideError("PROMPT_API_MISSING", "This page has no Prompt API: it needs desktop Chrome and HTTPS.")
        # Without the flag Chrome ignores `tools`, and the model would answer as if there were none.
        if settings.native_tools and not all((await self._port.call("chrome.describe"))["nativeInterface"].values()):
            raise TabsideError("FEATURE_UNSUPPORTED", _NO_TOOLS)
        await self._tell("availability", status)
        if status in ("unavailable", "unknown"):
            kinds = " and ".join(expected["type"] for expected in options["expectedInputs"])
            languages = ", ".join(dict.fromkeys([*settings.input_languages, settings.output_language]))
            raise TabsideError("PLATFORM_UNSUPPORTED", f"Chrome's model is {status} here for {kinds} in {languages}.")
        if status != "available" and (
            "download_required" not in settings.events or await self._tell("download_required", status) is False
        ):
            message = f"Chrome's model is {status}, and a download needs consent through events.downloadRequired."
            raise TabsideError("MODEL_DOWNLOAD_REQUIRED", message)

    async def _tell(self, event: str, value: Any) -> Any:
        listener = self._settings.events.get(event)
        try:
            return await settled(listener(value)) if listener else None
        except (TabsideError, Interrupted):
            raise
        except Exception as error:
            raise TabsideError("CALLBACK_FAILED", str(error) or repr(error)) from error


async def availability(port: Port, options: dict[str, Any], custom: Any = None) -> str:
    """One of Chrome's four answers, `missing` where it has no such API, or `unknown`."""
    try:
        status: str = await port.call("chrome.availability", {"options": options, "custom": custom})
    except TabsideError as error:
        if (explained := explain(error)).code != "ENGINE_ERROR":
            raise explained from explained.__cause__
        return "unknown"
    return status

"""From a media part to a blob that the host holds, by way of a Python resolver or the page's."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from .._checks import show
from .._errors import TabsideError
from .._port.peer import Port
from .._signal import Interrupted, Signal
from .._tools import settled

BYTES = (bytes, bytearray, memoryview)

_disposals: set[asyncio.Future[Any]] = set()
"""The event loop keeps only weak references to tasks."""


@dataclass(frozen=True)
class ResolvedMedia:
    """What a Python resolver returns when plain bytes are not enough. `dispose` is called once, when the run ends."""

    data: bytes
    mime_type: str | None = None
    dispose: Callable[[], object] | None = None


@dataclass(frozen=True)
class Blob:
    """An encoded file on the host. Releasing its handle also runs a page resolver's `dispose`."""

    port: Port
    handle: int
    size: int
    mime_type: str | None
    dispose: Callable[[], object] | None = None

    async def read(self, end: int) -> bytes:
        data: bytes = await self.port.call("blob.read", {"handle": self.handle, "start": 0, "end": end})
        return data

    def release(self) -> None:
        self.port.notify("object.release", self.handle)
        _dispose(self.dispose)


@dataclass(frozen=True)
class PageResolver:
    """A resolver on the page."""

    function: int

    async def __call__(self, port: Port, part: dict[str, Any], signal: Signal) -> Blob:
        call = {"handle": self.function, "value": part}
        blob = await port.call("function.call", call, signal=signal)
        if blob is None:
            raise TabsideError("INVALID_MEDIA", "the resolver must give { blob }")
        return Blob(port, blob["handle"], blob["size"], blob["type"])


async def obtain(resolver: Callable[..., Any] | None, port: Port, part: dict[str, Any], signal: Signal) -> Blob:
    found = part["source"]["value"]
    if isinstance(resolver, PageResolver):
        return await resolver(port, part, signal)
    if resolver and not isinstance(found, BYTES):
        try:
            found = await signal.race(settled(resolver(deepcopy(part))))
        except (TabsideError, Interrupted):
            raise
        except Exception as error:
            raise TabsideError("CALLBACK_FAILED", str(error) or repr(error)) from error
    media = found if isinstance(found, ResolvedMedia) else ResolvedMedia(found)
    try:
        if not isinstance(media.data, BYTES):
            raise TabsideError("INVALID_MEDIA", f"the resolver must give bytes or a ResolvedMedia, not {show(found)}")
        data = bytes(media.data)
        return Blob(port, await port.call("blob.put", data), len(data), media.mime_type, media.dispose)
    except BaseException:
        _dispose(media.dispose)
        raise


def _dispose(dispose: Callable[[], object] | None) -> None:
    """A failure goes to the event loop's handler: it must not hide the run's outcome or skip other releases."""
    if dispose is None:
        return
    try:
        task = asyncio.ensure_future(settled(dispose()))
    except Exception as error:
        asyncio.get_running_loop().call_exception_handler({"message": "A media dispose failed.", "exception": error})
    else:
        _disposals.add(task)
        task.add_done_callback(_disposals.discard)

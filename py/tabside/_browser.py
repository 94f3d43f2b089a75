"""The one module that touches Pyodide. Everything else in the package runs on any CPython.

It serves two homes. In tabside's own worker the page calls in, through `serve_page`. In a user's Pyodide the
host of `worker/host.ts` runs on Python's own thread, from the copy in the wheel.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from importlib import import_module
from typing import Any, TypeVar

from pyodide import ffi

from ._errors import TabsideError
from ._port.peer import Peer

T = TypeVar("T")

js: Any = import_module("js")

# The only way to reach a module's exports from Python without `eval`: the script leaves them on its own element.
_HAND_OVER = """import {{ Host }} from '{url}';
document.querySelector(`script[src="${{import.meta.url}}"]`).Host = Host;"""


def serve_page(post: Callable[..., None]) -> Callable[..., None]:
    """Serve the page from tabside's own worker. Takes the function that sends a frame; gives the receiver."""
    from ._service import Service, model  # noqa: F401  (imported now, so that `preload` has paid for it)

    service = Service(lambda text, data: post(text) if data is None else post(text, ffi.to_js(data)))
    return _receiver(service.port)


def _receiver(peer: Peer) -> Callable[..., None]:
    return lambda text, data=None: peer.receive(text, None if data is None else data.to_bytes())


class Host:
    """The host on this thread. It lives as long as the interpreter, and so do the proxies that it holds."""

    def __init__(self, host_class: Any, module_url: Callable[[str], str]) -> None:
        self.peer = Peer(self._send, _serve_nothing)
        self._assets = js.Object.new()
        self._assets.moduleUrl = ffi.create_proxy(module_url)
        self._host = host_class.new(self._assets, ffi.create_proxy(_receiver(self.peer)))

    @classmethod
    async def start(cls, module_url: Callable[[str], str]) -> Host:
        try:
            return cls(await _import_host(module_url("host")), module_url)
        except ffi.JsException as error:
            raise _not_started() from error

    def use_vendor_url(self, url: str) -> None:
        self._assets.vendorUrl = url

    def hold(self, value: Any) -> int:
        """A handle for a JavaScript object, to be freed with `object.release`."""
        handle: int = self._host.objects.put(value)
        return handle

    def _send(self, text: str, data: bytes | None) -> None:
        # The host may answer at once, and neither peer expects an answer before `send` has returned.
        js.queueMicrotask(self._host.receive.bind(self._host, text, None if data is None else ffi.to_js(data)))


async def _serve_nothing(method: str, *_: Any) -> None:
    raise TabsideError("INTERNAL_ERROR", f"The host called {method}, which only the page may do.")


def _not_started() -> TabsideError:
    remedy = "The content security policy must allow blob: scripts and workers, and in a worker 'unsafe-eval'."
    return TabsideError("PLATFORM_UNSUPPORTED", f"tabside's scripts could not be started. {remedy}")


def _in_worker() -> bool:
    return hasattr(js, "WorkerGlobalScope")


async def _import_host(url: str) -> Any:
    if _in_worker():
        from pyodide.code import run_js

        return (await run_js("(url) => import(url)")(url)).Host
    script = js.document.createElement("script")
    script.type, script.src = "module", script_url(_HAND_OVER.format(url=url))
    settled = js.Promise.withResolvers()
    script.onload = script.onerror = settled.resolve
    js.document.head.append(script)
    await settled.promise
    script.remove()
    js.URL.revokeObjectURL(script.src)
    if not hasattr(script, "Host"):
        raise _not_started()
    return script.Host


def script_url(code: str) -> str:
    url: str = js.URL.createObjectURL(js.Blob.new(ffi.to_js([code]), type="text/javascript"))
    return url


def has_workers() -> bool:
    """False under Node."""
    return hasattr(js, "Worker") and hasattr(js, "location")


def base_url() -> str:
    """What a relative URL is relative to. A worker that was made from a blob knows only its origin."""
    if not _in_worker():
        return str(js.document.baseURI)
    return f"{js.location.origin}/" if js.location.protocol == "blob:" else str(js.location.href)


def is_js(value: Any) -> bool:
    return isinstance(value, ffi.JsProxy)


def is_blob(value: Any) -> bool:
    return is_js(value) and bool(js.Blob.prototype.isPrototypeOf(value))


def to_file(name: str, pieces: Iterable[bytes]) -> Any:
    """A `File`, made a piece at a time so that Python's memory never holds all of it."""
    blobs = [js.Blob.new(js.Array.of(ffi.to_js(piece))) for piece in pieces]
    return js.File.new(ffi.to_js(blobs), name)


def from_js(value: Any) -> Any:
    """One step from a JavaScript value towards JSON. Gives `value` itself if there is none to take."""
    if value is ffi.jsnull:
        return None
    return value.to_py() if is_js(value) else value


def require_blocking() -> None:
    if ffi.can_run_sync():
        return
    if hasattr(js.WebAssembly, "Suspending"):
        cause = "it was called from a plain JavaScript callback, a listener such as on_text, or runPython"
        remedy = "Start the code with runPythonAsync or from an async function, or use"
    else:
        cause, remedy = "this browser lacks JavaScript Promise Integration (JSPI)", "Use"
    example = "`model = await tabside.load_language_model(...)`, then `await model.generate(...)`"
    raise TabsideError(
        "PLATFORM_UNSUPPORTED", f"tabside.sync cannot block: {cause}. {remedy} the async API: {example}."
    )


def block_on(work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work)
    try:
        # A task whose error is already claimed is not also logged by Pyodide's loop.
        task.add_done_callback(lambda _: None)
        ffi.run_sync(asyncio.wait([task]))
    finally:
        task.cancel()
    return task.result()

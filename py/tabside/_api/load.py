"""From a source, as Python users give it, to a model."""

from __future__ import annotations

import asyncio
import inspect
import os
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from .._checks import read_record, show
from .._engine.bridge import LoadProgress
from .._errors import TabsideError
from .._loading import load_model, read_load_options
from .._model import Model
from .._signal import Signal
from .display import notebook_progress
from .model import LanguageModel
from .options import read_cancel_event, read_listener
from .runtime import IN_PYODIDE, addresses, port
from .tasks import CancelEvent, Job, readable, spawn

_PIECE_BYTES = 16 * 1024 * 1024


class LoadOptions(TypedDict, total=False):
    engine: Literal["auto", "chrome", "webllm", "wllama", "transformers"]
    backend: Literal["auto", "webgpu", "wasm"]
    dtype: str
    context_size: int
    num_threads: int
    sha256: str
    mmproj: str
    chat_template: str
    on_progress: Callable[[LoadProgress], object]
    cancel_event: CancelEvent | None


async def load_language_model(source: Any = None, **options: Unpack[LoadOptions]) -> LanguageModel:
    """Load a model in this browser. In a notebook a progress bar is shown, unless `on_progress` is given.

    Args:
        source: A catalogue name, the URL of a GGUF file or a model folder, a GGUF file (a `Path`, bytes or a
            JavaScript `File`), a transport, or nothing for the best that this device offers.
    """
    with readable:
        given: dict[str, Any] = dict(options)
        cancel_event = read_cancel_event(given.pop("cancel_event", None))
        listener = given.pop("on_progress", None)
        if hasattr(source, "send"):
            read_record(given, {})  # a transport has chosen its engine already
        checked = read_load_options(given)
        on_progress: Any = notebook_progress() if listener is None else read_listener("on_progress", listener)

        async def load(signal: Signal) -> LanguageModel:
            def report(progress: LoadProgress) -> None:
                on_progress(progress)
                job.poll()

            if hasattr(source, "send"):
                model = await _from_transport(source, signal)
                report(LoadProgress("ready", fraction=1.0))
                return LanguageModel(model)
            async with _located(source) as place:
                loaded = await load_model(port, replace(checked, **place), report, signal)
            close_when_dropped(loaded.model)
            return LanguageModel(loaded.model, loaded.choice.passed_over)

        job = Job(load, cancel_event)
        return await job.result()


def close_when_dropped(model: Model, *needed: object) -> None:
    """A notebook cell that is run again drops its model, whose worker would otherwise hold its memory for good.

    What is `needed` is kept for as long as the model is.
    """
    engine, loop = model.engine, asyncio.get_running_loop()
    weakref.finalize(model, loop.call_soon, lambda *_: spawn(engine.close()), *needed)


async def _from_transport(source: Any, signal: Signal) -> Model:
    from .._transports import load_transport
    from .transports import Transport

    if not inspect.isasyncgenfunction(source.send) or not hasattr(source, "name"):
        raise TabsideError("INVALID_MODEL", "A transport has a name, and a send(input) that is an async generator.")
    model = await load_transport(await source._core() if isinstance(source, Transport) else source, port, signal)
    if IN_PYODIDE:
        close_when_dropped(model, source)
    return model


@asynccontextmanager
async def _located(source: Any) -> AsyncIterator[dict[str, Any]]:
    """The fields of the core's `LoadOptions` that say where the model is."""
    place = addresses()
    if source is None or (isinstance(source, str) and not os.path.isfile(source)):
        yield place | {"source": source}
        return
    file = _as_file(source)
    handle = (await port.host()).hold(file)
    try:
        yield place | {"file": handle}
    finally:
        port.notify("object.release", handle)


def _as_file(source: Any) -> Any:
    from .._browser import is_blob, to_file

    if is_blob(source):
        return source
    if isinstance(source, (bytes, bytearray, memoryview)):
        return to_file("model.gguf", [bytes(source)])
    if not isinstance(source, (str, os.PathLike)):
        kinds = "a name, a URL, a path, bytes, a File or a transport"
        raise TabsideError("INVALID_MODEL", f"The source must be {kinds}, not {show(source)}.")
    try:
        return to_file(Path(source).name, _pieces(Path(source)))
    except OSError as error:
        raise TabsideError("INVALID_MODEL", f"{source} cannot be read as a GGUF file: {error.strerror}.") from None


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            yield piece

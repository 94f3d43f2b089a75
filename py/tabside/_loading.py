"""From a source and options to a loaded model."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ._checks import TEXT, Check, Spell, integer, one_of, read_record
from ._engine.bridge import BridgeEngine, LoadProgress
from ._engine.protocol import Engine
from ._errors import TabsideError
from ._port.peer import Port
from ._signal import Interrupted, Signal, acquire
from ._sources import Choice, LoadOptions, resolve

if TYPE_CHECKING:
    from ._model import Model

LOAD_CHECKS = {
    "engine": one_of("auto", "chrome", "webllm", "wllama", "transformers"),
    "backend": one_of("auto", "webgpu", "wasm"),
    "dtype": TEXT,
    "context_size": integer(8, 2**24),
    "num_threads": integer(1, 256),
    "sha256": Check(
        lambda value: isinstance(value, str) and bool(re.fullmatch("[0-9a-fA-F]{64}", value)), "64 hex digits"
    ),
    "mmproj": TEXT,
    "chat_template": TEXT,
}


@dataclass(frozen=True)
class Loaded:
    model: Model
    choice: Choice


def read_load_options(given: Any, spell: Spell = str) -> LoadOptions:
    return LoadOptions(**read_record(given, LOAD_CHECKS, spell))


async def load_model(
    port: Port,
    options: LoadOptions,
    on_progress: Callable[[LoadProgress], None],
    signal: Signal,
    on_choice: Callable[[Choice], None] = lambda _: None,
) -> Loaded:
    latest = LoadProgress("init")
    failures: list[Exception] = []

    def report(progress: LoadProgress) -> None:
        nonlocal latest
        latest = progress if progress.total_bytes else latest
        try:
            if not own.is_set():
                on_progress(progress)
        except Exception as error:
            failures.append(error)
            own.set()

    def discard(engine: Engine) -> None:
        asyncio.ensure_future(engine.close())  # noqa: RUF006  (the port holds it while it waits)

    with signal.child() as own:
        try:
            choice = await resolve(port, options, own)
            while True:
                on_choice(choice)
                try:
                    engine = await acquire(partial(_start, port, choice, report), discard, own)
                    break
                except TabsideError as error:
                    from ._sources.fallback import next_choice

                    if not (following := await next_choice(port, options, choice, error)):
                        raise
                    choice = following
            try:
                report(replace(latest, phase="ready", file=None, fraction=1.0))
                if own.is_set():
                    raise Interrupted
            except BaseException:
                discard(engine)
                raise
            from ._model import Model

            return Loaded(Model(engine, port), choice)
        except (TabsideError, Interrupted):
            if not own.is_set():
                raise
        finally:
            own.set()
    raise failures[0] if failures else TabsideError("ABORTED", "Loading was cancelled.")


async def _start(port: Port, choice: Choice, on_progress: Callable[[LoadProgress], None], signal: Signal) -> Engine:
    if choice.engine != "chrome":
        return await BridgeEngine.load(port, choice.spec, on_progress, signal)
    from ._transports.chrome import load_chrome

    return await load_chrome(port, on_progress, signal)

"""The blocking form of `tabside`. Each method waits for its async twin, and every other name is `tabside`'s own.

In a browser it needs JavaScript Promise Integration. On the desktop it runs the scripted model, for tests.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, Unpack

import tabside

from ._api import blocking, device, load, model, stream
from ._api.options import GenerateOptions, Messages
from ._api.tasks import readable
from ._events import Event

__all__ = list(tabside.__all__)

_P = ParamSpec("_P")
_T = TypeVar("_T")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(tabside, name)


def _wait(start: Callable[[], Awaitable[_T]]) -> _T:
    with readable:
        return blocking.block_on(start)


def _blocking(function: Callable[_P, Awaitable[_T]]) -> Callable[_P, _T]:
    return wraps(function)(lambda *arguments, **options: _wait(lambda: function(*arguments, **options)))


class GenerationStream:
    """The events of a generation, read once. It starts when it is first read, and leaving `with` stops it."""

    def __init__(self, inner: stream.GenerationStream) -> None:
        self._inner = inner

    def result(self) -> tabside.GenerationResult:
        return _wait(self._inner.result)

    def cancel(self) -> None:
        self._inner.cancel()

    def close(self) -> None:
        _wait(self._inner.aclose)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        if event := self._inner._ready() or _wait(lambda: anext(self._inner, None)):
            return event
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LanguageModel:
    """Wraps an async model, such as `tabside.testing.scripted_model(...)`. `with` unloads it at the end."""

    def __init__(self, inner: model.LanguageModel) -> None:
        self._inner = inner
        self.info = inner.info
        self.context_size = inner.context_size

    def generate(self, messages: Messages, **options: Unpack[GenerateOptions]) -> tabside.GenerationResult:
        return _wait(lambda: self._inner.generate(messages, **options))

    def generate_stream(self, messages: Messages, **options: Unpack[GenerateOptions]) -> GenerationStream:
        return GenerationStream(self._inner.generate_stream(messages, **options))

    def count_input_tokens(self, messages: Messages, **options: Unpack[GenerateOptions]) -> int | None:
        return _wait(lambda: self._inner.count_input_tokens(messages, **options))

    def prepare(self, messages: Messages, **options: Unpack[GenerateOptions]) -> None:
        _wait(lambda: self._inner.prepare(messages, **options))

    def transport(self, **options: Any) -> tabside.Transport:
        return self._inner.transport(**options)

    def unload(self) -> None:
        _wait(self._inner.unload)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unload()

    def __repr__(self) -> str:
        return repr(self._inner)


def load_language_model(source: Any = None, **options: Unpack[load.LoadOptions]) -> LanguageModel:
    """As `tabside.load_language_model`."""
    return LanguageModel(_wait(lambda: load.load_language_model(source, **options)))


detect_capabilities = _blocking(device.detect_capabilities)
list_models = _blocking(device.list_models)
list_cached_models = _blocking(device.list_cached_models)
delete_cached_model = _blocking(device.delete_cached_model)

if TYPE_CHECKING:
    from tabside import *  # type: ignore[assignment]  # noqa: F403

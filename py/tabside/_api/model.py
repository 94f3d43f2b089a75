"""A loaded model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from .._model import Model
from .._sources import Verdict
from .display import GenerationResult
from .options import GenerateOptions, Messages, read_call
from .stream import GenerationStream, start
from .tasks import Job, readable

if TYPE_CHECKING:
    from .transports import Transport


@dataclass(frozen=True)
class ModelInfo:
    engine: str
    model: str
    backend: str | None
    threads: int | None
    context_size: int | None
    media: tuple[str, ...]
    """What it takes besides text: `image`, `audio`."""
    passed_over: Sequence[Verdict]
    """The candidates that automatic choice did not take, each with its reason."""


class LanguageModel:
    """Whole operations queue on a model, in the order of the calls. `async with` unloads it at the end."""

    def __init__(self, core: Model, passed_over: Sequence[Verdict] = ()) -> None:
        self._core = core
        info = core.engine.info
        self.info = ModelInfo(
            info.engine, info.model, info.backend, info.threads, info.context_size, info.media, passed_over
        )

    @property
    def context_size(self) -> int | None:
        """The capacity in tokens, or None if the engine does not tell."""
        return self.info.context_size

    async def generate(self, messages: Messages, **options: Unpack[GenerateOptions]) -> GenerationResult:
        """Runs rounds of the model and its tools until one of the stop reasons holds. `messages` is not changed."""
        with readable:
            return await start(self._core, read_call(messages, options)).result()

    def generate_stream(self, messages: Messages, **options: Unpack[GenerateOptions]) -> GenerationStream:
        """As `generate`, but gives the events as they happen."""
        with readable:
            return GenerationStream(self._core, read_call(messages, options))

    async def count_input_tokens(self, messages: Messages, **options: Unpack[GenerateOptions]) -> int | None:
        """The tokens in the prompt that `generate` would begin with, or None if the engine cannot count."""
        return await self._ask(self._core.count_input_tokens, messages, options)  # type: ignore[no-any-return]

    async def prepare(self, messages: Messages, **options: Unpack[GenerateOptions]) -> None:
        """Processes the messages ahead of need, so that a `generate` that begins with them answers sooner."""
        await self._ask(self._core.prepare, messages, options)

    def transport(self, **options: Any) -> Transport:
        """This model as an AG-UI transport. It takes the sampling settings and the options that shape one turn."""
        from .._transports import model_transport
        from .transports import Transport

        with readable:
            return Transport(partial(model_transport, self._core), options)

    async def unload(self) -> None:
        """Cancels what is running or waiting, and frees the model's memory."""
        with readable:
            await self._core.unload()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.unload()

    def __repr__(self) -> str:
        return f"<LanguageModel {self.info.model!r} on {self.info.engine}, context {self.context_size}>"

    async def _ask(self, method: Any, messages: Messages, options: GenerateOptions) -> Any:
        with readable:
            call = read_call(messages, options)
            return await Job(lambda signal: method(call.messages, call.options, signal), call.cancel_event).result()

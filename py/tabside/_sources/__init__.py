"""Which engine loads which files, for a source as users give it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

from .._errors import TabsideError
from .._port.peer import Port


@dataclass(frozen=True)
class LoadOptions:
    source: str | None = None
    file: int | None = None
    """The host's handle for a `File`."""
    base_url: str = ""
    """What a relative URL is relative to."""
    hub_url: str | None = None
    engine: str = "auto"
    backend: str | None = None
    dtype: str | None = None
    context_size: int | None = None
    num_threads: int | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class Choice:
    spec: dict[str, Any]
    """An `EngineSpec` of `worker/engine-table.ts`."""
    passed_over: list[Any] = field(default_factory=list)


async def resolve(port: Port, options: LoadOptions) -> Choice:
    if options.source is None and options.file is None:
        raise TabsideError("INVALID_MODEL", "Name a model.")
    spec = {
        "bridge": "engines/transformers" if options.engine == "transformers" else "engines/wllama",
        "source": options.source and urljoin(options.base_url, options.source),
        "object": options.file,
        "backend": options.backend,
        "dtype": options.dtype,
        "contextSize": options.context_size,
        "numThreads": options.num_threads,
        "sha256": options.sha256,
    }
    return Choice({key: value for key, value in spec.items() if value is not None})

"""What a load is asked for, and what it is turned into."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urljoin

from .._errors import TabsideError

_HUB_URL = "https://huggingface.co"
# The options that each engine cannot honour. A thread count is a hint, so it never rules an engine out.
_UNSUPPORTED = {
    "chrome": ("dtype", "context_size", "sha256", "mmproj", "chat_template"),
    "webllm": ("dtype", "sha256", "mmproj", "chat_template"),
    "wllama": ("dtype",),
    "transformers": ("mmproj",),
}


def hub_folder(hub_url: str | None, repository: str, revision: str = "main") -> str:
    return f"{(hub_url or _HUB_URL).rstrip('/')}/{quote(repository)}/resolve/{quote(revision, safe='')}/"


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
    mmproj: str | None = None
    chat_template: str | None = None

    def hub_folder(self, repository: str) -> str:
        return hub_folder(self.hub_url and urljoin(self.base_url, self.hub_url), repository)

    def objection(self, engine: str) -> str | None:
        """Why `engine` cannot serve these options, if it cannot."""
        if self.engine not in ("auto", engine):
            return f"it runs on {engine}, and the engine asked for is {self.engine}"
        if (engine, self.backend) in (("webllm", "wasm"), ("chrome", "wasm"), ("chrome", "webgpu")):
            return f"{engine} has no {self.backend} backend"
        given = [name.replace("_", " ") for name in _UNSUPPORTED[engine] if getattr(self, name) is not None]
        return f"{engine} takes no {' or '.join(given)}" if given else None


@dataclass(frozen=True)
class Verdict:
    """One way to run a model, and why it was passed over. `reason` is None for one that can be used."""

    model: str
    engine: str
    backend: str | None
    download_bytes: int | None
    """Approximate."""
    reason: str | None


@dataclass(frozen=True)
class Choice:
    engine: str
    spec: dict[str, Any]
    """An `EngineSpec` of `worker/engine-table.ts`. Empty for Chrome, which is not loaded by one."""
    passed_over: list[Verdict] = field(default_factory=list)
    model: str | None = None
    """Its name, if it is from the catalogue."""

    @property
    def stored_as(self) -> str | None:
        """The name that tabside's cache keeps the files under. WebLLM and Chrome fetch and keep their own."""
        if self.engine not in ("wllama", "transformers") or "source" not in self.spec:
            return None
        return str(self.spec.get("settings", {}).get("model", self.spec["source"]))


def choice_of(engine: str, options: LoadOptions, settings: dict[str, Any] | None = None, **spec: Any) -> Choice:
    """What is not given is left out, so that the spec equals the one that the page began loading early."""
    if objection := options.objection(engine):
        raise TabsideError("INVALID_OPTION", f"Cannot load {options.source or 'this model'}: {objection}.")
    if engine == "chrome":
        return Choice(engine, {})
    mmproj = options.mmproj and urljoin(options.base_url, options.mmproj)
    given = {
        "bridge": f"engines/{engine}",
        "backend": options.backend,
        "dtype": options.dtype,
        "contextSize": options.context_size,
        "numThreads": options.num_threads,
        "sha256": options.sha256,
        "settings": (settings or {}) | _present({"mmproj": mmproj, "chatTemplate": options.chat_template}) or None,
    }
    return Choice(engine, _present(given | spec))


def _present(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}

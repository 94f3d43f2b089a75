"""What the scenarios run on."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from tabside.cli.manifest import describe, files_in
from tabside.cli.models import find_model
from tests.support import ROOT

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_MODELS = {"wllama": DEFAULT_MODEL, "transformers": DEFAULT_MODEL, "webllm": "SmolLM2-360M-Instruct-q4f32_1-MLC"}
KINDS = ("aimock", "wllama", "transformers", "webllm", "chrome")
APIS = ("js", "python")


@dataclass(frozen=True)
class Target:
    name: str
    engine: str
    mocked: bool = False
    model: str | None = None
    """For Chrome, which has its model inside, the browser's executable."""

    @property
    def routes(self):
        return ("model", "transport", *(["experimental"] if self.engine in ("chrome", "webllm") else []))


@dataclass(frozen=True)
class Setup:
    """A route is `model.generate`, `model.transport()`, or the engine's own `experimental_*` transports."""

    target: Target
    api: str
    route: str

    @property
    def engine(self):
        return self.target.engine

    @property
    def mocked(self):
        return self.target.mocked

    @property
    def own_transports(self):
        """The engine whose `experimental_*` transports are in use, if any."""
        return self.engine if self.route == "experimental" else None

    def __str__(self):
        return f"{self.target.name}-{self.api}-{self.route}"


def read_targets(given):
    """Each is `KIND` or `KIND:MODEL`."""
    targets = []
    for kind, _, model in (text.partition(":") for text in given):
        if kind not in KINDS or (kind == "aimock" and model):
            raise pytest.UsageError(f"--target takes aimock, or ENGINE[:MODEL] with one of {', '.join(KINDS[1:])}.")
        if kind == "aimock":
            targets += [Target(f"aimock_{engine}", engine, mocked=True) for engine in ("chrome", "webllm")]
        else:
            targets.append(Target(kind, kind, model=model or DEFAULT_MODELS.get(kind)))
    if len({target.name for target in targets}) < len(targets):
        raise pytest.UsageError("Name each engine once. Another model needs a run of its own.")
    return targets


def serve_model(target, site):
    """The source that a page loads, and the size and hash of each file that is served for it."""
    if target.mocked or target.engine == "chrome":
        return None, {}
    if target.engine == "webllm":
        path = Path(target.model).expanduser()
        if not path.is_dir():
            return target.model, {}
    else:
        found = find_model(target.model, ROOT / "models", "gguf" if target.engine == "wllama" else "onnx")
        if found.engine != target.engine:
            pytest.fail(f"{target.model} is a model for {found.engine}, not for {target.engine}.", pytrace=False)
        path = found.path
    files = files_in(path) if path.is_dir() else {path.name: path}
    url = site.mount(f"/{target.name}/{path.name}", path) + ("/" if path.is_dir() else "")
    return url, {name: describe(file) for name, file in files.items()}

"""What `--model` names: a GGUF file, a model folder, a checkpoint to pack, or a name on Hugging Face."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._errors import TabsideError
from .._sources.catalogue import find as find_in_catalogue
from .manifest import read_manifest
from .pack import download, pack
from .server import Server


@dataclass(frozen=True)
class LocalModel:
    name: str
    path: Path
    """A GGUF file, or a folder for Transformers.js."""
    dtype: str | None = None
    size: int | None = None
    sha256: str | None = None

    @property
    def engine(self) -> str:
        return "transformers" if self.path.is_dir() else "wllama"

    def listing(self, url: str) -> dict[str, Any]:
        """How a page loads it, when `path` is served at `url`."""
        url = quote(url) + ("/" if self.path.is_dir() else "")
        facts = {"dtype": self.dtype, "size": self.size, "sha256": self.sha256}
        return {"name": self.name, "url": url, "engine": self.engine, **facts}

    def serve(self, server: Server) -> dict[str, Any]:
        prefix = "/model" if self.path.is_dir() else "/model.gguf"
        server.mount(prefix, self.path)
        return self.listing(prefix)


def is_url(model: str) -> bool:
    return model.lower().startswith(("http://", "https://"))


def packed_model(folder: Path) -> LocalModel | None:
    match read_manifest(folder):
        case {"source": str(name), "dtype": str(dtype), "entry": str(entry), "files": files}:
            size = sum(file["size"] for file in files.values())
            return LocalModel(name, folder / entry, dtype, size, files[entry]["sha256"] if entry else None)
    return None


def find_model(model: str, models: Path, format: str = "gguf") -> LocalModel:
    """Safetensors are packed in `format` first. Where that cannot be done, the catalogue may name a ready file."""
    if is_url(model):
        raise TabsideError(
            "INVALID_OPTION", f"This command needs the model's files. Download {model} and give its path."
        )
    path = Path(model).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise TabsideError("INVALID_MODEL", f"{model} is not a GGUF file. For other formats, name the folder.")
        return LocalModel(path.stem, path, size=path.stat().st_size)
    if not path.exists() and (path.is_absolute() or model.startswith(".") or path.suffix.lower() == ".gguf"):
        raise TabsideError("INVALID_MODEL", f"There is no file or folder at {model}.")
    if found := packed_model(path) or packed_model(models / model):
        return found
    if any(path.glob("onnx/*.onnx")) and not any(path.glob("*.safetensors")):
        return LocalModel(path.resolve().name, path)
    entry = None if path.exists() else find_in_catalogue(model)
    try:
        found = packed_model(pack(entry.name if entry else str(path) if path.exists() else model, models, format))
    except TabsideError as error:
        if not entry or format != "gguf" or error.code not in ("FEATURE_UNSUPPORTED", "DOWNLOAD_FAILED"):
            raise
        repository, name, _ = entry.gguf
        print(f"Fetching the ready {name} from {repository} instead...", file=sys.stderr)
        path = download(repository, None, [name]) / name
        return LocalModel(entry.name, path, size=path.stat().st_size)
    assert found is not None
    return found

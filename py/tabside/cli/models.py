"""What `--model` names: a GGUF file, a model folder, a checkpoint to pack, or a name on Hugging Face."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._errors import TabsideError
from .._sources.catalogue import find as find_in_catalogue
from .manifest import files_in, fingerprint, read_manifest
from .pack import download, pack
from .server import Server

_SPLIT = re.compile(r"(.*)-\d{5}-of-(\d{5})(\.gguf)", re.IGNORECASE)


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

    def files(self) -> dict[str, Path]:
        """By name. Hidden files, such as a clone's .git, are no part of a model."""
        if self.path.is_dir():
            return {name: path for name, path in files_in(self.path).items() if "/." not in f"/{name}"}
        parts = _parts(self.path)
        return {path.name: path for path in parts} if len(parts) > 1 else {"model.gguf": self.path}

    def listing(self, url: str) -> dict[str, Any]:
        """How a page loads it, when `path` is served at `url`."""
        url = quote(url) + ("/" if self.path.is_dir() else "")
        facts = {"dtype": self.dtype, "size": self.size, "sha256": self.sha256}
        return {"name": self.name, "url": url, "engine": self.engine, **facts}

    def serve(self, server: Server) -> dict[str, Any]:
        """Browsers keep a model by its URL, so other files get another one."""
        files = self.files()
        prefix = f"/model-{fingerprint(path.resolve() for path in files.values())[:12]}"
        for name, path in files.items():
            if self.path.is_dir() and not path.resolve().is_relative_to(self.path.resolve()):
                problem = "links out of its folder, so it is not served. Copy the folder with its files, as cp -RL does"
                raise TabsideError("INVALID_MODEL", f"{path} {problem}.")
            server.mount(f"{prefix}/{name}", path)
        return self.listing(prefix if self.path.is_dir() else f"{prefix}/{next(iter(files))}")


def _parts(path: Path) -> list[Path]:
    """Any part of a split GGUF file stands for all of them."""
    split = _SPLIT.fullmatch(path.name)
    if not split or int(split[2]) < 2:
        return [path]
    return [path.with_name(f"{split[1]}-{n + 1:05}-of-{split[2]}{split[3]}") for n in range(int(split[2]))]


def _gguf_model(path: Path) -> LocalModel:
    parts = _parts(path)
    for part in parts:
        if not part.is_file():
            raise TabsideError("INVALID_MODEL", f"{path} is one part of a split model, and {part.name} is missing.")
        with part.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise TabsideError("INVALID_MODEL", f"{part} is not a GGUF file. For other formats, name the folder.")
    return LocalModel(parts[0].stem, parts[0], size=sum(part.stat().st_size for part in parts))


def _ready_model(folder: Path) -> LocalModel | None:
    """The model in a folder that needs no packing."""
    if any(folder.glob("*.safetensors")):
        return None
    if any(folder.glob("onnx/*.onnx")):
        return LocalModel(folder.resolve().name, folder)
    found = sorted({_parts(path)[0] for path in folder.glob("[!.]*") if path.suffix.lower() == ".gguf"})
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:5])
        raise TabsideError("INVALID_MODEL", f"{folder} holds several GGUF files. Name one: {names}.")
    return _gguf_model(found[0]) if found else None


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
        return _gguf_model(path)
    if not path.exists() and (path.is_absolute() or model.startswith(".") or path.suffix.lower() == ".gguf"):
        raise TabsideError("INVALID_MODEL", f"There is no file or folder at {model}.")
    if found := packed_model(path) or packed_model(models / model) or _ready_model(path):
        return found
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

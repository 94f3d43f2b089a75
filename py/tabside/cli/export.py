"""`tabside export`: a page, the library and a model, in a folder that needs no other host."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

from .._errors import TabsideError
from .assets import HERE, asset_folder
from .manifest import MANIFEST, describe, drafting, files_in
from .models import find_model


def _library_files(dist: Path, engines: set[str]) -> dict[str, Path]:
    """The build records in engines.json which paths each engine needs. Paths that none lists are common to all."""
    needs: dict[str, list[str]] = json.loads((dist / "engines.json").read_bytes())
    unwanted = {path for paths in needs.values() for path in paths} - {path for name in engines for path in needs[name]}
    skipped = (*unwanted, "types/", "wheels/", "engines.json")
    return {
        name: path for name, path in files_in(dist).items() if not name.startswith(skipped) and path.suffix != ".ts"
    }


def _copy(files: dict[str, Path], folder: Path) -> None:
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def run(folder: Path, model: str, engines: list[str], models: Path) -> None:
    dist = asset_folder("dist")
    found = find_model(model, models, "onnx" if "transformers" in engines and "wllama" not in engines else "gguf")
    if folder.resolve().is_relative_to(found.path.resolve()):
        raise TabsideError("INVALID_OPTION", f"{folder} lies inside the model. Name a folder elsewhere.")
    chosen = {found.engine, *engines}
    files = files_in(HERE / "pages/export")
    files |= {f"tabside/{name}": path for name, path in _library_files(dist, chosen).items()}
    weights = found.files()
    is_one_file = list(weights) == ["model.gguf"]
    listing = found.listing("model") | {"url": "model/"}
    if is_one_file:
        listing = found.listing("model/model.gguf") | describe(found.path)
        if found.sha256 not in (None, listing["sha256"]):
            raise TabsideError(
                "INVALID_MODEL", f"{found.path} no longer has the hash in its manifest. Delete it and pack it again."
            )

    with drafting(folder, {"model": listing, "engines": sorted(chosen)}) as draft:
        _copy(files, draft)
        if is_one_file or MANIFEST in weights:
            _copy(weights, draft / "model")
        else:  # Without hashes, a browser that has seen an earlier export would keep its model.
            with drafting(draft / "model", {"entry": "" if found.path.is_dir() else found.path.name}) as inner:
                _copy(weights, inner)
    print(f"Wrote {found.name} with {', '.join(sorted(chosen))} to {folder}. Serve it with any file server.")

"""Folders that we write, each with a manifest of its files' hashes.

The manifest is also the record of what is ours: a file that it does not list, or that has changed since, is
never replaced or removed. Files are made in a draft folder, so a failure leaves the target as it was.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .._errors import TabsideError
from .._sources.address import MANIFEST as MANIFEST

VERSION = 1


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None if the folder has no manifest that this version can read."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    match manifest:
        case {"version": 1, "files": dict()}:
            return dict(manifest)
    return None


def describe(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return {"sha256": hashlib.file_digest(file, "sha256").hexdigest(), "size": path.stat().st_size}


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes when one of the files does, and reads none of them."""
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(paths)]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()[:40]


def files_in(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


@contextmanager
def drafting(target: Path, facts: dict[str, Any]) -> Iterator[Path]:
    """Yields an empty folder. When the block succeeds, its files move to `target`, with `facts` in the manifest."""
    target = target.resolve()
    if target.exists() and not target.is_dir():
        raise TabsideError("INVALID_OPTION", f"{target} is a file. Name a folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".tabside-", dir=target if target.exists() else target.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        files = {name: describe(path) for name, path in files_in(draft).items()}
        (draft / MANIFEST).write_text(json.dumps({"version": VERSION, **facts, "files": files}, indent=2) + "\n")
        if target.exists():
            _merge(draft, target, files)
        else:
            draft.rename(target)


def _merge(draft: Path, target: Path, files: dict[str, Any]) -> None:
    previous = read_manifest(target)
    listed = previous["files"] if previous else {}
    present = {name: target / name for name in [*listed, *files] if (target / name).exists()}
    # A file with exactly the new content counts as ours, so that an interrupted merge can be run again.
    ours = {
        name
        for name, path in present.items()
        if path.is_file()
        and path.resolve().is_relative_to(target)
        and describe(path) in (listed.get(name), files.get(name))
    }
    clashes = [name for name in files if name in present and name not in ours]
    clashes += sorted({str(up) for name in files for up in Path(name).parents if (target / up).is_file()})
    if previous is None and (target / MANIFEST).exists():
        clashes.append(MANIFEST)
    if clashes:
        raise TabsideError(
            "INVALID_OPTION",
            f"{target} holds files that tabside did not write, or that were changed: {', '.join(clashes[:5])}. "
            "Move them away, or name another folder.",
        )
    for name in ours - files.keys():
        present[name].unlink()
    for name in [*files, MANIFEST]:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(target / name)

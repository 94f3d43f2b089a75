"""`tabside pack`: a publisher's safetensors, from Hugging Face or a folder, as files that a browser runs."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from .._errors import TabsideError
from .manifest import drafting, fingerprint, read_manifest

DTYPES = {"gguf": ("q8_0", "f16", "f32"), "onnx": ("fp32",)}
SETTINGS = ["config.json", "generation_config.json", "tokenizer*.json", "special_tokens_map.json", "chat_template.*"]
WEIGHTS = ["model*.safetensors", "model.safetensors.index.json"]


def download(name: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except Exception as error:  # The client raises its own errors, its HTTP library's and the system's.
        reason = str(error).strip().partition("\n")[0]
        raise TabsideError(
            "DOWNLOAD_FAILED", f"{name!r} is not a folder here, and could not be fetched from Hugging Face: {reason}"
        ) from error


def _fetch_checkpoint(name: str, revision: str | None) -> Path:
    from .checkpoint import read_config

    # An architecture that cannot be converted is refused before its weights are fetched.
    folder = download(name, revision, SETTINGS)
    read_config(folder)
    return download(name, folder.name, SETTINGS + WEIGHTS)


def _is_packed(out: Path, facts: dict[str, Any]) -> bool:
    manifest = read_manifest(out)
    if manifest is None or not facts.items() <= manifest.items():
        return False
    return all(
        (out / name).is_file() and (out / name).stat().st_size == file["size"]
        for name, file in manifest["files"].items()
    )


def _convert(checkpoint: Path, draft: Path, format: str, dtype: str) -> str:
    """Returns the file to load, or "" where an engine takes the whole folder."""
    if format == "onnx":
        from .pack_onnx import write_onnx

        write_onnx(checkpoint, draft)
        return ""
    from .pack_gguf import write_gguf

    return write_gguf(checkpoint, draft, dtype)[0].name


def pack(
    source: str,
    models: Path,
    format: str = "gguf",
    dtype: str | None = None,
    revision: str | None = None,
    out: Path | None = None,
    force: bool = False,
) -> Path:
    """Returns the packed folder. One that is already there is used as it is, without the network."""
    dtype = dtype or DTYPES[format][0]
    if dtype not in DTYPES[format]:
        raise TabsideError("INVALID_OPTION", f"--dtype for {format} is {' or '.join(DTYPES[format])}, not {dtype!r}.")
    local = Path(source).expanduser().resolve()
    if local.is_file():
        raise TabsideError(
            "INVALID_MODEL", f"{source} is a file. Name the folder that holds config.json and the weights."
        )
    if local.is_dir():
        if revision:
            raise TabsideError("INVALID_OPTION", f"--revision is for Hugging Face, and {source} is a folder.")
        source = local.name
        revision = fingerprint(path for pattern in SETTINGS + WEIGHTS for path in local.glob(pattern))
    out = out or models / f"{source.replace('/', '--')}-{dtype}"
    facts: dict[str, Any] = {"source": source, "format": format, "dtype": dtype}
    if not force and _is_packed(out, facts | ({"revision": revision} if revision else {})):
        return out

    print(f"Packing {source} as {format} {dtype}...", file=sys.stderr)
    checkpoint = local if local.is_dir() else _fetch_checkpoint(source, revision)
    facts["revision"] = revision if local.is_dir() else checkpoint.name
    with drafting(out, facts) as draft:
        try:
            facts["entry"] = _convert(checkpoint, draft, format, dtype)
        except KeyError as error:
            raise TabsideError("INVALID_MODEL", f"The checkpoint in {checkpoint} lacks {error}.") from error
    return out


def run(**options: Any) -> None:
    print(pack(**options))

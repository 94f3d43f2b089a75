"""Sources that say where the model is: the URL of a GGUF file or of a folder."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from .._errors import TabsideError
from .._json import from_text
from .._port.peer import Port
from .._signal import Signal
from .options import Choice, LoadOptions, choice_of

MANIFEST = "tabside-manifest.json"
_PARTS = (".onnx", ".safetensors", ".json")
_HUB_PAGE = re.compile(r"^(https://huggingface\.co/[^/?#]+/[^/?#]+)(?:/(?:blob|tree)/|/?$)")


async def from_address(port: Port, source: str, options: LoadOptions, signal: Signal | None) -> Choice:
    try:
        url = _without_hub_page(urljoin(options.base_url, source))
        parts = urlsplit(url)
    except ValueError as error:
        raise TabsideError("INVALID_MODEL", f"{source} is not a valid URL: {error}.") from None
    if parts.scheme not in ("http", "https", "blob"):
        raise TabsideError("INVALID_MODEL", f"A page cannot read {url}. Serve it over HTTP, or pass a File.")
    is_file = options.engine == "wllama" and not parts.path.endswith("/")
    if is_file or parts.scheme == "blob" or parts.path.lower().endswith(".gguf"):
        return choice_of("wllama", options, source=url)
    if options.engine == "webllm" or (options.engine == "auto" and "-mlc/" in f"{parts.path.lower()}/"):
        return choice_of("webllm", options, source=url)
    if parts.path.lower().endswith(_PARTS):
        advice = "Give the URL of the folder that holds its config.json, or of a GGUF file"
        raise TabsideError("INVALID_MODEL", f"{url} is only one file of a model. {advice}.")
    # A signed or content-addressed link has no extension, so only its bytes tell it from a folder.
    may_be_file = options.engine == "auto" and not parts.path.endswith("/")
    if may_be_file and await port.call("address.opening", {"url": url, "length": 4}, signal=signal) == "GGUF":
        return choice_of("wllama", options, source=url)
    return await _from_folder(port, _inside(url, ""), options, signal)


async def _from_folder(port: Port, folder: str, options: LoadOptions, signal: Signal | None) -> Choice:
    """`sha256` pins the manifest, and the manifest pins every file."""
    url = _inside(folder, MANIFEST)
    text = await port.call("cache.manifest", {"url": url, "model": folder, "sha256": options.sha256}, signal=signal)
    if not text:
        if options.engine == "wllama" or (options.engine == "auto" and "-gguf/" in folder.lower()):
            raise TabsideError("INVALID_MODEL", f"{folder} has no {MANIFEST}. Give the URL of the GGUF file itself.")
        return choice_of("transformers", options, source=folder)
    files, entry = _read_manifest(text, url)
    if not entry:
        return choice_of("transformers", options, {"files": files}, source=folder, sha256=None)
    settings = {"model": folder, "files": {_inside(folder, name): facts for name, facts in files.items()}}
    return choice_of("wllama", options, settings, source=_inside(folder, entry), sha256=None)


def _read_manifest(text: str, url: str) -> tuple[dict[str, Any], str]:
    try:
        manifest = from_text(text)
        files = {
            name: {"sha256": str(file["sha256"]), "size": int(file["size"])} for name, file in manifest["files"].items()
        }
        entry = manifest.get("entry", "")
        if manifest["version"] == 1 and (entry == "" or entry in files):
            return files, entry
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        pass
    raise TabsideError(
        "INVALID_MODEL", f"{url} is damaged, or is from a later version of tabside. Pack the model again."
    )


def _inside(folder: str, name: str) -> str:
    parts = urlsplit(folder)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{quote(name)}", fragment="").geturl()


def _without_hub_page(url: str) -> str:
    """The address that people copy from the hub is that of a web page about the file or repository."""
    page = _HUB_PAGE.match(url)
    return f"{page[1]}/resolve/{url[page.end() :] or 'main/'}" if page else url

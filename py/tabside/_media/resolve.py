"""Checks a history's media and holds it for the length of a run.

Whatever can be refused from the messages alone is refused before the resolver is first called, and
sizes are read from headers, so nothing is decoded that is past a limit.
"""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any

from .._engine.protocol import EngineInfo
from .._errors import TabsideError
from .._messages import Message
from .._port.peer import Port
from .._signal import Signal, acquire
from .headers import Incomplete, read_image, wav_seconds
from .policy import AudioLimits, ImageLimits, MediaPolicy
from .resolvers import BYTES, Blob, obtain

_HEADER_BYTES = 128 * 1024
_TYPES = {"image": ("image/png", "image/jpeg", "image/webp"), "audio": ("audio/wav",)}
_ALIASES = {"image/jpg": "image/jpeg", "application/octet-stream": ""} | dict.fromkeys(
    ("audio/x-wav", "audio/wave", "audio/vnd.wave"), "audio/wav"
)
# The last character before padding may not have stray bits.
_BASE64 = re.compile(r"[A-Za-z0-9+/]*+(?:(?<=[AQgw])==|(?<=[AEIMQUYcgkosw048])=)?")


@asynccontextmanager
async def resolve_media(
    messages: list[Message], policy: MediaPolicy | None, info: EngineInfo, port: Port | None, signal: Signal
) -> AsyncIterator[list[Message]]:
    """Gives the messages with each media part as `{type, mime_type, blob}`. Cancellation raises `Interrupted`."""
    policy = policy or MediaPolicy()
    found = [
        (index, place, part)
        for index, message in enumerate(messages)
        if message["role"] == "user" and not isinstance(message["content"], str)
        for place, part in enumerate(message["content"])
        if part["type"] != "text"
    ]
    images = 0
    for index, place, part in found:
        with _located(index, place):
            images += part["type"] == "image"
            _check_part(part, policy, info, images)

    resolved = list(messages)
    total = 0
    with ExitStack() as held:
        for index, place, part in found:
            if port is None:
                raise TabsideError("PLATFORM_UNSUPPORTED", "Media needs a browser.")
            with _located(index, place):
                blob = await acquire(partial(obtain, policy.resolve, port, part), Blob.release, signal)
                held.callback(blob.release)
                total += blob.size
                _check_limit(total, "bytes of media in all", policy, "max_total_bytes")
                mime_type = await _check_file(blob, part, policy)
            if resolved[index] is messages[index]:
                resolved[index] = {**messages[index], "content": list(messages[index]["content"])}
            resolved[index]["content"][place] = {"type": part["type"], "mime_type": mime_type, "blob": blob.handle}
        yield resolved


@contextmanager
def _located(index: int, place: int) -> Iterator[None]:
    try:
        yield
    except TabsideError as error:
        if error.code not in ("INVALID_MEDIA", "FEATURE_UNSUPPORTED"):
            raise
        message = f"messages[{index}].content[{place}] was refused: {error.message.rstrip('.')}."
        raise TabsideError(error.code, message) from error.__cause__


def _check_part(part: dict[str, Any], policy: MediaPolicy, info: EngineInfo, images: int) -> None:
    kind, source = part["type"], part.get("source")
    if kind not in _TYPES:
        raise TabsideError("FEATURE_UNSUPPORTED", f"{kind} input is not supported")
    option = "images" if kind == "image" else "audio"
    if not info.can(kind):
        raise TabsideError("FEATURE_UNSUPPORTED", f"{info.model} ({info.engine}) takes no {option}")
    if getattr(policy, option) is None:
        raise TabsideError("FEATURE_UNSUPPORTED", f"{kind} input is off. Set media.{option} to {{}} to turn it on")
    if kind == "image":
        _check_limit(images, "images", policy, "images.max_images")
    if not (
        isinstance(source, Mapping)
        and source.get("type") in ("data", "url", "file")
        and isinstance(value := source.get("value"), (str, *BYTES))
    ):
        raise TabsideError("INVALID_MEDIA", "its source needs a type ('data', 'url' or 'file') and a value")
    declared = _declared_type(part)
    if declared and declared not in _TYPES[kind]:
        raise TabsideError("FEATURE_UNSUPPORTED", f"{declared} is not supported. Use {' or '.join(_TYPES[kind])}")
    if not isinstance(value, str):
        return
    if policy.resolve is None:
        raise TabsideError(
            "FEATURE_UNSUPPORTED", "media.resolve is not set, and nothing is fetched or decoded without it"
        )
    if source["type"] == "data":
        # The page keeps the body of a long value, and says how long it was (js/inline-media.ts).
        length = source["$length"] if isinstance(source.get("$length"), int) else len(value)
        _check_limit(length // 4 * 3 - value.count("=", -2), "bytes", policy, f"{option}.max_bytes")
        if not value or len(value) % 4 or not _BASE64.fullmatch(value):
            raise TabsideError("INVALID_MEDIA", "its value must be padded base64, with no data: prefix or line breaks")


async def _check_file(blob: Blob, part: dict[str, Any], policy: MediaPolicy) -> str:
    """The file's real MIME type."""
    is_image = part["type"] == "image"
    _check_limit(blob.size, "bytes", policy, "images.max_bytes" if is_image else "audio.max_bytes")
    for end in sorted({min(_HEADER_BYTES, blob.size), blob.size}):
        data = await blob.read(end)
        try:
            if is_image:
                image = read_image(data)
                _check_limit(image.width * image.height, "pixels", policy, "images.max_pixels")
            else:
                _check_limit(wav_seconds(data, blob.size), "seconds", policy, "audio.max_duration_seconds")
            break
        except Incomplete:
            continue
    else:
        raise TabsideError("INVALID_MEDIA", "it is cut short")
    actual = image.mime_type if is_image else "audio/wav"
    for claim, claimed in (("declared", _declared_type(part)), ("resolved", _plain_type(blob.mime_type))):
        if claimed not in ("", actual):
            raise TabsideError("INVALID_MEDIA", f"it is {claim} as {claimed}, but its bytes are {actual}")
    return actual


def _check_limit(amount: float, unit: str, policy: MediaPolicy, option: str) -> None:
    kind, _, name = option.rpartition(".")
    limits: MediaPolicy | ImageLimits | AudioLimits = getattr(policy, kind) if kind else policy
    if amount > (limit := getattr(limits, name)):
        problem = f"{amount:,.12g} {unit} is over the limit of {limit:,} (media.{policy.spell(option)})"
        raise TabsideError("INVALID_MEDIA", problem)


def _declared_type(part: dict[str, Any]) -> str:
    return _plain_type(part["source"].get("mimeType") or part["source"].get("mime_type"))


def _plain_type(mime_type: object) -> str:
    """Without parameters, letter case or aliases. Empty if it says nothing."""
    plain = str(mime_type or "").partition(";")[0].strip().lower()
    return _ALIASES.get(plain, plain)

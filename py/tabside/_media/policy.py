"""The application's media settings: which kinds are on, their limits, and who turns a source into bytes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .._checks import FUNCTION, RECORD, Check, Spell, integer, number, read_record

MIB = 1024 * 1024


@dataclass(frozen=True)
class ImageLimits:
    max_bytes: int = 10 * MIB
    max_pixels: int = 16_000_000
    max_images: int = 64


@dataclass(frozen=True)
class AudioLimits:
    max_bytes: int = 10 * MIB
    max_duration_seconds: float = 30


@dataclass(frozen=True)
class MediaPolicy:
    """A kind whose limits are None is off."""

    resolve: Callable[..., Any] | None = None
    images: ImageLimits | None = None
    audio: AudioLimits | None = None
    max_total_bytes: int = 20 * MIB
    input_languages: tuple[str, ...] = ("en",)
    spell: Spell = str


def _is_languages(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and bool(value) and all(isinstance(tag, str) and tag for tag in value)


_POLICY = {
    "resolve": FUNCTION,
    "images": RECORD,
    "audio": RECORD,
    "max_total_bytes": integer(1),
    "input_languages": Check(_is_languages, "a list of language tags, such as ['en']"),
}
_IMAGES = dict.fromkeys(("max_bytes", "max_pixels", "max_images"), integer(1))
_AUDIO = {"max_bytes": integer(1), "max_duration_seconds": Check(number(math.ulp(0)).accepts, "a number above 0")}


def read_media_policy(options: Any, spell: Spell = str, image_defaults: ImageLimits | None = None) -> MediaPolicy:
    given = read_record(options, _POLICY, spell, "media")
    if "images" in given:
        limits = read_record(given["images"], _IMAGES, spell, "media.images")
        given["images"] = replace(image_defaults or ImageLimits(), **limits)
    if "audio" in given:
        given["audio"] = AudioLimits(**read_record(given["audio"], _AUDIO, spell, "media.audio"))
    if "input_languages" in given:
        given["input_languages"] = tuple(given["input_languages"])
    return MediaPolicy(**given, spell=spell)

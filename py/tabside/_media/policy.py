"""The application's media settings: which kinds are on, their limits, and who may turn a source into bytes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import TabsideError

MIB = 1024 * 1024
Spell = Callable[[str], str]


@dataclass(frozen=True)
class ImageLimits:
    max_bytes: float = 10 * MIB
    max_pixels: float = 16_000_000
    max_images: float = 64


@dataclass(frozen=True)
class AudioLimits:
    max_bytes: float = 10 * MIB
    max_duration_seconds: float = 30


@dataclass(frozen=True)
class MediaPolicy:
    """A kind whose limits are None is off."""

    resolve: Callable[..., Any] | None = None
    images: ImageLimits | None = None
    audio: AudioLimits | None = None
    max_total_bytes: float = 20 * MIB
    input_languages: tuple[str, ...] = ("en",)


def read_media_policy(options: object, spell: Spell, images: ImageLimits = ImageLimits()) -> MediaPolicy:  # noqa: B008
    """Check the `media` option. `spell` gives a snake_case name as the caller writes it; `images` holds defaults."""
    if options is None:
        return MediaPolicy()
    given = _fields(options, "media", vars(MediaPolicy()), spell)
    if not callable(given.get("resolve", callable)):
        raise TabsideError("INVALID_OPTION", "media.resolve must be a function.")
    for kind, defaults in (("images", images), ("audio", AudioLimits())):
        if kind in given:
            limits = _fields(given[kind], f"media.{kind}", vars(defaults), spell)
            for name, value in limits.items():
                _check_limit(value, f"media.{kind}.{spell(name)}")
            given[kind] = type(defaults)(**vars(defaults) | limits)
    if "max_total_bytes" in given:
        _check_limit(given["max_total_bytes"], f"media.{spell('max_total_bytes')}")
    languages = given.get("input_languages", ["en"])
    if not (isinstance(languages, list | tuple) and languages and all(isinstance(tag, str) for tag in languages)):
        raise TabsideError("INVALID_OPTION", f"media.{spell('input_languages')} must be a list such as ['en'].")
    return MediaPolicy(**given | {"input_languages": tuple(languages)})


def _fields(options: object, where: str, known: Mapping[str, object], spell: Spell) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        raise TabsideError("INVALID_OPTION", f"{where} must be an object of options; {{}} takes the defaults.")
    names = {spell(name): name for name in known}
    for key in options:
        if key not in names:
            raise TabsideError("UNKNOWN_OPTION", f"{where} has no option {key!r}. It takes: {', '.join(names)}.")
    return {names[key]: value for key, value in options.items() if value is not None}


def _check_limit(value: object, where: str) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise TabsideError("INVALID_OPTION", f"{where} must be a number above 0, not {value!r}.")

"""What a file is, and how large it would be once decoded, from its header alone."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass

from .._errors import TabsideError

# Ordinary files have a few dozen segments or chunks ahead of their data.
MAX_SEGMENTS = 4096

_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_BARE = frozenset({0x01, *range(0xD0, 0xD9)})
_WAVE_PCM, _WAVE_EXTENSIBLE = 1, 0xFFFE
_WAV_ADVICE = "only 16-bit PCM WAV with one or two channels at 8 to 48 kHz is supported; audioToWav() converts others"


class Incomplete(Exception):
    """The header goes on past the bytes that were given."""


@dataclass(frozen=True)
class ImageHeader:
    mime_type: str
    width: int
    height: int


def _unpack(layout: str, data: bytes, offset: int) -> tuple[int, ...]:
    if offset + struct.calcsize(layout) > len(data):
        raise Incomplete
    return struct.unpack_from(layout, data, offset)


def read_image(data: bytes) -> ImageHeader:
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        header = ImageHeader("image/png", *_png_size(data))
    elif data.startswith(b"\xff\xd8\xff"):
        header = ImageHeader("image/jpeg", *_jpeg_size(data))
    elif data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        header = ImageHeader("image/webp", *_webp_size(data))
    else:
        raise TabsideError("INVALID_MEDIA", "its bytes are not those of a PNG, JPEG or WebP file")
    if not header.width or not header.height:
        raise TabsideError("INVALID_MEDIA", "it has no pixels")
    return header


def _png_size(data: bytes) -> tuple[int, int]:
    width, height = _unpack(">II", data, 16)
    if data[12:16] != b"IHDR":
        raise TabsideError("INVALID_MEDIA", "its PNG header is damaged")
    return width, height


def _jpeg_size(data: bytes) -> tuple[int, int]:
    # Segments are skipped by their length, so an EXIF thumbnail's frame is never taken for the picture's.
    offset = 2
    for _ in range(MAX_SEGMENTS):
        marker = _JPEG_MARKER.search(data, offset)
        if marker is None:
            raise Incomplete
        offset, kind = marker.end(), marker[0][1]
        if kind in _JPEG_FRAMES:
            height, width = _unpack(">HH", data, offset + 3)
            return width, height
        if kind in (0xD9, 0xDA):
            break
        if kind not in _JPEG_BARE:
            offset += _unpack(">H", data, offset)[0]
    raise TabsideError("INVALID_MEDIA", "its JPEG header has no frame")


def _webp_size(data: bytes) -> tuple[int, int]:
    kind = data[12:16]
    if kind == b"VP8 ":
        width, height = _unpack("<HH", data, 26)
        return width & 0x3FFF, height & 0x3FFF
    if kind == b"VP8L":
        (bits,) = _unpack("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if kind == b"VP8X":
        width, width_high, height, height_high = _unpack("<HBHB", data, 24)
        return (width | width_high << 16) + 1, (height | height_high << 16) + 1
    raise TabsideError("INVALID_MEDIA", "its WebP header is damaged")


def wav_seconds(data: bytes, size: int) -> float:
    """The duration of a supported WAV file of `size` bytes that starts with `data`."""
    if not (data.startswith(b"RIFF") and data[8:12] == b"WAVE"):
        raise TabsideError("INVALID_MEDIA", f"its bytes are not those of a WAV file: {_WAV_ADVICE}")
    offset, bytes_per_second = 12, 0
    for _ in range(MAX_SEGMENTS):
        (length,) = _unpack("<I", data, offset + 4)
        name, offset = data[offset : offset + 4], offset + 8
        if name == b"fmt ":
            bytes_per_second = _wav_rate(data, offset)
        elif name == b"data":
            if not bytes_per_second:
                break
            # A recorder that writes to a pipe cannot go back to fill in the length.
            if length >= 0x7FFF0000:
                length = size - offset
            if length > size - offset:
                raise TabsideError("INVALID_MEDIA", "it is cut short")
            if not length:
                raise TabsideError("INVALID_MEDIA", "it has no samples")
            return length / bytes_per_second
        offset += length + length % 2
    raise TabsideError("INVALID_MEDIA", "its WAV header is damaged")


def _wav_rate(data: bytes, offset: int) -> int:
    encoding, channels, rate, _, _, bits = _unpack("<HHIIHH", data, offset)
    if encoding == _WAVE_EXTENSIBLE:
        (encoding,) = _unpack("<H", data, offset + 24)
    if encoding != _WAVE_PCM or bits != 16 or channels not in (1, 2) or not 8000 <= rate <= 48000:
        found = f"{bits}-bit {'PCM' if encoding == _WAVE_PCM else 'non-PCM'} audio, {channels} channel(s) at {rate} Hz"
        raise TabsideError("INVALID_MEDIA", f"it holds {found}: {_WAV_ADVICE}")
    return rate * channels * 2

"""Small media files, made as ordinary tools make them."""

import base64
import io
import struct
import wave

from PIL import Image


def image(kind="PNG", size=(6, 4), mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, size, "red").save(file, kind, **options)
    return file.getvalue()


def wav(seconds=0.1, rate=16000, channels=1, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, rate, 0, "NONE", ""))
        writer.writeframes(bytes(int(seconds * rate) * channels * width))
    return file.getvalue()


def riff(*chunks):
    body = b"".join(name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks)
    return b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body


def extensible_wav(encoding=1):
    subformat = struct.pack("<H", encoding) + bytes.fromhex("000000001000800000aa00389b71")
    header = struct.pack("<HHIIHHHHI", 0xFFFE, 2, 48000, 192000, 4, 16, 22, 16, 3) + subformat
    return riff((b"JUNK", bytes(27)), (b"fmt ", header), (b"LIST", b"INFOx"), (b"data", bytes(19200)), (b"id3 ", b"x"))


def encoded(data):
    return base64.b64encode(data).decode()

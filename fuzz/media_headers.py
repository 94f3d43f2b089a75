"""Fuzzes the image and WAV header readers: a verdict from the start of a file must hold for all of it.

With atheris installed: PYTHONPATH=py python fuzz/media_headers.py -max_total_time=30
"""

import sys

import atheris

with atheris.instrument_imports(include=["tabside"]):
    from tabside._errors import TabsideError
    from tabside._media.headers import Incomplete, read_image, wav_seconds

STARTS = [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\xff\xd8\xff", b"RIFF\0\0\0\0WEBPVP8", b"RIFF\0\0\0\0WAVE"]
STARTS.append(b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x80\x3e\0\0\0\x7d\0\0\x02\0\x10\0")


def verdict(read, data):
    try:
        return read(data)
    except Incomplete:
        return None
    except TabsideError as error:
        return error.code


def check(data):
    source = atheris.FuzzedDataProvider(data)
    cut = source.ConsumeIntInRange(32, 128)
    file = source.PickValueInList(STARTS) + source.ConsumeBytes(4096)
    for read in (read_image, lambda start: wav_seconds(start, len(file))):
        assert verdict(read, file[:cut]) in (None, verdict(read, file))


atheris.Setup(sys.argv, check)
atheris.Fuzz()

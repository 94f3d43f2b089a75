"""What media is taken, what is refused and when, and that everything is released once."""

import asyncio
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tabside._engine.protocol import EngineInfo
from tabside._errors import TabsideError
from tabside._media import ResolvedMedia, read_media_policy, resolve_media
from tabside._media.headers import Incomplete, read_image, wav_seconds
from tabside._signal import Interrupted, Signal
from tests.support.media_files import encoded, extensible_wav, image, riff, wav

SEEING = EngineInfo("test", "test", capabilities=frozenset({"image", "audio"}))
PNG = image()


class BlobPort:
    def __init__(self):
        self.blobs = []
        self.released = []

    async def call(self, method, value=None, **_):
        if method == "blob.put":
            self.blobs.append(value)
            return len(self.blobs)
        return self.blobs[value["handle"] - 1][value["start"] : value["end"]]

    def notify(self, _method, value):
        self.released.append(value)


def part(value, kind="image", source="data", **fields):
    return {"type": kind, "source": {"type": source, "value": value, **fields}}


async def resolve(*parts, info=SEEING, signal=None, **options):
    port = BlobPort()
    policy = read_media_policy({"images": {}, "audio": {}} | options)
    messages = [{"role": "user", "content": list(parts)}]
    try:
        async with resolve_media(messages, policy, info, port, signal or Signal()) as resolved:
            assert port.released == []
            return resolved[0]["content"]
    finally:
        assert messages[0]["content"] == list(parts)
        assert sorted(port.released) == list(range(1, len(port.blobs) + 1))


def exif_with_thumbnail():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif.tobytes() + image("JPEG", (1, 1))


IMAGES = {
    "png": image(),
    "palette png": image(mode="P"),
    "jpeg": image("JPEG"),
    "progressive": image("JPEG", progressive=True),
    "exif": image("JPEG", exif=exif_with_thumbnail()),
    "large profile": image("JPEG", icc_profile=b"\xff\xc0" * 150_000),
    "lossy webp": image("WEBP"),
    "lossless webp": image("WEBP", lossless=True),
    "extended webp": image("WEBP", exif=exif_with_thumbnail()),
}


def test_the_three_webp_kinds_are_covered():
    assert {data[12:16] for name, data in IMAGES.items() if "webp" in name} == {b"VP8 ", b"VP8L", b"VP8X"}


@pytest.mark.parametrize("data", IMAGES.values(), ids=IMAGES)
async def test_ordinary_images_pass_up_to_the_exact_pixel_limit(data):
    assert (await resolve(part(data), images={"max_pixels": 24}))[0]["mime_type"].startswith("image/")
    with pytest.raises(TabsideError, match=r"content\[0\].*24 pixels.*max_pixels"):
        await resolve(part(data), images={"max_pixels": 23})


@pytest.mark.parametrize(
    "data", [wav(), wav(rate=8000, channels=2), extensible_wav(), wav()[:40] + b"\xff" * 4 + wav()[44:]], ids=range(4)
)
async def test_ordinary_wav_passes_up_to_the_exact_duration(data):
    declared = part(data, "audio", mime_type="Audio/X-WAV; codecs=1")
    assert (await resolve(declared, audio={"max_duration_seconds": 0.1}))[0]["mime_type"] == "audio/wav"
    with pytest.raises(TabsideError, match="seconds is over"):
        await resolve(declared, audio={"max_duration_seconds": 0.09})


def test_the_defaults():
    policy = read_media_policy({"images": {}, "audio": {}})
    assert (policy.images.max_bytes, policy.audio.max_bytes, policy.max_total_bytes) == (10 << 20, 10 << 20, 20 << 20)
    assert (policy.images.max_pixels, policy.audio.max_duration_seconds) == (16_000_000, 30)
    assert policy.input_languages == ("en",)


BAD_FILES = [
    (part(PNG[:16] + struct.pack(">II", 4001, 4000) + PNG[24:]), {}, "16,004,000 pixels"),
    (part(PNG), {"images": {"max_bytes": len(PNG) - 1}}, "max_bytes"),
    (part(PNG), {"max_total_bytes": len(PNG) * 2 - 1}, "max_total_bytes"),
    (part(PNG, mimeType="image/jpeg"), {}, "declared as image/jpeg"),
    (part("x", source="url"), {"resolve": lambda _: ResolvedMedia(PNG, "image/webp")}, "resolved as image/webp"),
    (part("x", source="url"), {"resolve": lambda _: "text"}, "must give bytes"),
    (part(image("GIF")), {}, "not those of a PNG"),
    (part(PNG[:20]), {}, "cut short"),
    (part(b"\xff\xd8" + b"\xff\xe0\x00\x02" * 5000), {}, "no frame"),
    (part(wav(width=1), "audio"), {}, "8-bit"),
    (part(wav(rate=96000), "audio"), {}, "96000 Hz"),
    (part(wav(channels=3), "audio"), {}, "3 channel"),
    (part(extensible_wav(encoding=3), "audio"), {}, "non-PCM"),
    (part(wav()[:-1], "audio"), {}, "cut short"),
    (part(wav(31, rate=8000), "audio"), {}, "31 seconds"),
    (part(riff((b"data", b"ab")), "audio"), {}, "damaged"),
    (part(bytes(3200), "audio"), {}, "not those of a WAV"),
]


@pytest.mark.parametrize(("bad", "options", "cause"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
async def test_a_bad_file_is_refused_with_its_cause(bad, options, cause):
    with pytest.raises(TabsideError, match=cause) as caught:
        await resolve(part(PNG), bad, **options)
    assert caught.value.code == "INVALID_MEDIA"


@pytest.mark.parametrize(
    ("bad", "options", "code"),
    [
        *[(part(text), {}, "INVALID_MEDIA") for text in ("", "QQ", "QR==", "QUJ=", "QUJD\n", "-_-_", "data:,AA")],
        (part("AAAA" * 2), {"images": {"max_bytes": 5}}, "INVALID_MEDIA"),
        (part("AAAA"), {"images": {"max_images": 1}}, "INVALID_MEDIA"),
        ({"type": "image"}, {}, "INVALID_MEDIA"),
        (part("AAAA", mimeType="image/gif"), {}, "FEATURE_UNSUPPORTED"),
        (part("AAAA", "video"), {}, "FEATURE_UNSUPPORTED"),
        (part("AAAA", "audio"), {"audio": None}, "FEATURE_UNSUPPORTED"),
        (part("AAAA"), {"resolve": None}, "FEATURE_UNSUPPORTED"),
        (part("AAAA"), {"info": EngineInfo("test", "blind")}, "FEATURE_UNSUPPORTED"),
        (part("AAAA"), {"images": {"maxPixels": 1}}, "UNKNOWN_OPTION"),
        (part("AAAA"), {"images": True}, "INVALID_OPTION"),
    ],
)
async def test_what_the_messages_show_is_refused_before_the_resolver_runs(bad, options, code):
    calls = []
    with pytest.raises(TabsideError) as caught:
        await resolve(part("QQ=="), bad, **{"resolve": calls.append} | options)
    assert (caught.value.code, calls) == (code, [])


async def test_order_is_kept_and_each_dispose_runs_once_even_if_one_fails():
    disposed, reported = [], []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: reported.append(context["exception"]))

    async def resolver(given):
        if given["type"] == "audio":
            return ResolvedMedia(wav(), dispose=lambda: 1 / 0)
        return ResolvedMedia(PNG, "image/png", lambda: disposed.append(given["source"]["type"]))

    text = {"type": "text", "text": "and"}
    content = await resolve(part(encoded(PNG)), text, part("a.wav", "audio", "url"), resolve=resolver)
    first, last = {"type": "image", "mime_type": "image/png"}, {"type": "audio", "mime_type": "audio/wav"}
    assert content == [first | {"blob": 1}, text, last | {"blob": 2}]
    assert (disposed, [type(error) for error in reported]) == (["data"], [ZeroDivisionError])


async def test_cancelling_stops_the_resolver_and_releases_what_came_before():
    signal, ended = Signal(), asyncio.Event()

    async def resolver(_):
        signal.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    with pytest.raises(Interrupted):
        await resolve(part(PNG), part("a.png", source="url"), resolve=resolver, signal=signal)
    await asyncio.wait_for(ended.wait(), 5)


@given(
    st.sampled_from([*IMAGES.values(), wav(), extensible_wav()]),
    st.integers(0, 90),
    st.binary(max_size=8),
    st.booleans(),
)
def test_a_damaged_header_never_crashes_a_reader(data, at, noise, cut):
    damaged = data[:at] + noise + (b"" if cut else data[at + len(noise) :])
    try:
        size = wav_seconds(damaged, len(damaged)) if data[8:12] == b"WAVE" else read_image(damaged).width
    except (TabsideError, Incomplete):
        return
    assert size > 0

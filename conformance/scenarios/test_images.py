"""An image is resolved once and released once, however the run ends."""

import base64
from io import BytesIO

import pytest
from PIL import Image

from conformance.harness.case import Say
from conformance.harness.routes import Question

from .kit import STORY


def about_red(text, **options):
    file = BytesIO()
    Image.new("RGB", (64, 64), "red").save(file, "PNG")
    source = {"type": "data", "value": base64.b64encode(file.getvalue()).decode(), "mimeType": "image/png"}
    return Question([{"type": "image", "source": source}, {"type": "text", "text": text}], **options)


@pytest.fixture(autouse=True)
def takes_images(case):
    if not case.setup.mocked:
        reply = case.play(about_red("Hello", stop="text"), [])
        case.history.clear()
        if reply.ending in ("FEATURE_UNSUPPORTED", "PLATFORM_UNSUPPORTED", "WEBLLM_ENGINE_ERROR"):
            pytest.skip(f"The model refuses images: {reply.message}")


@pytest.mark.parametrize(
    ("question", "ideal"),
    [
        (about_red("What colour is this image?"), Say("It is red.", " red")),
        (about_red(STORY[0], stop="text"), STORY[1]),
        (about_red("What colour is this image?", stop="resolver"), Say("It is red.")),
    ],
    ids=["complete", "stream", "setup"],
)
def test_image(case, question, ideal):
    case.ask(question, ideal)
    case.rig.eventually(lambda: case.rig.do("media"), [1, 1])
    if question.stop != "resolver":
        case.heard("bitmap 64x64" if case.setup.engine == "chrome" else "data:image/png;base64,")

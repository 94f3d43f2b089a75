"""Fuzzes stop strings, thinking tags and envelopes: the result may not depend on where the text is cut.

With atheris installed: PYTHONPATH=py python fuzz/markers.py -max_total_time=30
"""

import sys
from itertools import groupby

import atheris

with atheris.instrument_imports(include=["tabside"]):
    from tabside._turn.splitters import EnvelopeSplitter, StopStrings, Tags, TagSplitter

WORDS = ["<t>", "</t>", "<", "t>", "a", "ab", "b", " ", "\n", "é", "\ud83d", '"', "{", "}", "[", "1e999", "\\"]
WORDS += ['{"name": "f"', ', "arguments": ', "{}", "null"]


def words(source, most):
    return "".join(source.PickValueInList(WORDS) for _ in range(source.ConsumeIntInRange(1, most)))


def stopped(pieces, strings):
    stops = StopStrings(strings)
    return "".join(map(stops.feed, pieces)) + stops.flush(), stops.hit


def split(pieces, **options):
    splitter = TagSplitter(Tags("<t>", "</t>"), **options)
    found = [item for piece in pieces for item in splitter.feed(piece)] + list(splitter.flush())
    return [(inside, letter) for inside, text, closed in found for letter in [*text, *[None] * closed]]


def enveloped(pieces):
    splitter = EnvelopeSplitter(Tags("<t>", "</t>"))
    found = [item for piece in pieces for item in splitter.feed(piece)] + list(splitter.flush())
    return ["".join(run) if kind is str else list(run) for kind, run in groupby(found, type)]


def check(data):
    source = atheris.FuzzedDataProvider(data)
    markers = tuple(words(source, 2) for _ in range(source.ConsumeIntInRange(1, 3)))
    options = {"inside": source.ConsumeBool(), "leading_only": source.ConsumeBool()}
    options["strip"] = source.PickValueInList([(), ("</t>",), ("</t>", "ab")])
    size, text = source.ConsumeIntInRange(1, 5), words(source, 24)
    pieces = [text[at : at + size] for at in range(0, len(text), size)]

    shown, hit = stopped([text], markers)
    assert stopped(pieces, markers) == (shown, hit)
    assert text.startswith(shown) and not any(marker in shown for marker in markers)
    assert hit == any(marker in text for marker in markers)
    assert split(pieces, **options) == split([text], **options), (pieces, options)
    assert enveloped(pieces) == enveloped([text])


atheris.Setup(sys.argv, check)
atheris.Fuzz()

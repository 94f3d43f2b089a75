"""Fuzzes the JSON parsers. With atheris installed: PYTHONPATH=py python fuzz/partial_json.py -max_total_time=60"""

import sys

import atheris

with atheris.instrument_imports(include=["tabside"]):
    from tabside._schema import PartialParser, apply_patches, parse_json


def parse(text, size):
    parser = PartialParser()
    patches = [patch for start in range(0, len(text), size) for patch in parser.feed(text[start : start + size])]
    assert apply_patches(None, patches + parser.finish()) == parser.value
    return parser.value, parser.error


def check(data):
    text = data.decode(errors="surrogateescape")
    value, error = parse(text, len(text) + 1)
    assert parse(text, 1) == parse(text, 3) == (value, error)
    try:
        whole = parse_json(text)
    except ValueError:
        assert error
    else:
        assert (value, error) == (whole, None)


atheris.Setup(sys.argv, check)
atheris.Fuzz()

"""The README and the pages under docs/, and the fenced blocks in them."""

import re
import textwrap
from dataclasses import dataclass

from . import ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    name: str
    """The page and the line, as in `tools-5`."""
    language: str
    code: str


def blocks(*languages):
    for page in PAGES:
        text = page.read_text()
        for found in FENCE.finditer(text):
            if not languages or found[2] in languages:
                line = text.count("\n", 0, found.start()) + 1
                yield Block(f"{page.stem}-{line}", found[2], textwrap.dedent(found[3]))


def prose(page):
    return FENCE.sub("", page.read_text())

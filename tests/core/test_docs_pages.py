"""The manual agrees with itself and with the source. Its examples run in tests/browser/test_docs_examples.py."""

import re

import pytest

from tests.support import ROOT
from tests.support.manual import PAGES, blocks, prose

QUOTED = re.compile(r"""['"]([A-Z]+(?:_[A-Z]+)+|ABORTED)['"]""")
AG_UI_EVENTS = re.compile(r"(RUN|TEXT_MESSAGE|REASONING|STEP)_\w+|TOOL_CALL(_(START|ARGS|END|CHUNK|RESULT))?")


def codes_in_source():
    """Every quoted name in capitals, so that a code in a table or a default argument is found too."""
    files = [*ROOT.glob("py/**/*.py"), *ROOT.glob("js/**/*.ts*"), *ROOT.glob("worker/**/*.ts")]
    names = {name for file in files for name in QUOTED.findall(file.read_text())}
    return {name for name in names if not AG_UI_EVENTS.fullmatch(name) and not name.startswith(("TABSIDE_", "HF_"))}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    for path, _, anchor in (target.partition("#") for target in targets if "://" not in target):
        yield (page.parent / path).resolve() if path else page, anchor


def test_each_error_code_has_one_row_with_a_cause_and_a_remedy():
    rows = re.findall(r"^\| `([A-Z_]+)` \| [^|]+ \| [^|]+ \|$", (ROOT / "docs/errors.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted(codes_in_source())


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_links_and_anchors_resolve(path):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(path)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {readme} - {target for target, _ in links(readme)} == set()


def test_no_example_escapes_its_test_by_the_name_of_its_language():
    known = {"js", "jsx", "ts", "tsx", "html", "python", "sh", "json", "text", "mermaid"}
    assert [block.name for block in blocks() if block.language not in known] == []

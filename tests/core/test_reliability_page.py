"""docs/reliability.md and docs/limits.md say only what the tests and the code bear out."""

import re

from tabside import _limits
from tests.support import ROOT


def test_every_row_names_tests_that_exist():
    sources = [*ROOT.glob("tests/*/test_*.py"), *ROOT.glob("conformance/**/test_*.py")]
    defined = {name for path in sources for name in re.findall(r"def (test_\w+)", path.read_text())}
    rows = re.findall(r"^\| (?!What can go wrong).*\|$", (ROOT / "docs/reliability.md").read_text(), re.MULTILINE)
    assert len(rows) > 40
    for row in rows:
        named = set(re.findall(r"`(test_\w+)`", row))
        assert named and named <= defined, row


def test_every_limit_of_the_core_is_stated():
    stated = set(re.findall(r"\d[\d,]*\d", (ROOT / "docs/limits.md").read_text()))
    assert {f"{limit:,}" for name, limit in vars(_limits).items() if name.isupper()} <= stated

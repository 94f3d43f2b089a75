"""Fixtures and helpers that tests/ and conformance/ share. tests/conftest.py describes them."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DIST = ROOT / "dist"


def pyodide_wheels():
    """The pinned wheels of jsonschema and its dependencies, as the last build fetched them."""
    script = "import { base } from './scripts/build/python.mjs'; process.stdout.write(base)"
    base = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=ROOT, text=True)
    return sorted(Path(base, "wheels").iterdir())

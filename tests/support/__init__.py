"""Fixtures and helpers that tests/ and conformance/ share. tests/conftest.py describes them."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
DIST = ROOT / "dist"

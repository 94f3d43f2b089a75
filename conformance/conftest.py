"""Checks on real models and real installs. The fixtures are those that tests/conftest.py describes."""

import os

import pytest

pytest_plugins = ["tests.support.fixtures"]


def pytest_configure():
    if "CI" in os.environ:
        raise pytest.UsageError("conformance/ downloads and runs real models, so it does not run in CI.")

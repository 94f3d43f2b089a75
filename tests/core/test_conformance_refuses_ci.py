import os
import subprocess
import sys

import pytest

from tests.support import ROOT

ONE_FILE = "conformance/scenarios/test_answers.py"


@pytest.mark.parametrize(
    "arguments",
    [
        ["pytest", "--collect-only", "conformance"],
        ["pytest", "--collect-only", ONE_FILE],
        ["pytest", "--collect-only", "--noconftest", ONE_FILE],
        ["pytest", "--collect-only", "--noconftest", "--import-mode=importlib", "conformance/installs"],
        ["conformance.bench.startup", "--help"],
    ],
    ids=" ".join,
)
def test_every_way_in_is_refused(arguments):
    environment = {**os.environ, "CI": "true", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    assert "do not run in CI" in done.stdout + done.stderr

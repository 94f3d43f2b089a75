import os
import subprocess

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("job", ["conformance", "bench"])
def test_real_models_are_refused_in_ci(job):
    command = ["node", ROOT / "scripts/conformance.mjs", job]
    done = subprocess.run(command, env={**os.environ, "CI": "true"}, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert "does not run in CI" in done.stderr

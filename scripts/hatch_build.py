"""Puts dist/ and web/ into the wheel, building dist/ with Node first."""

import os
import shutil
import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildAssets(BuildHookInterface):
    def initialize(self, version, build_data):
        node = shutil.which("node")
        if node is None:
            raise RuntimeError("Building tabside needs Node.js 20 or later on PATH.")
        environment = {**os.environ, "TABSIDE_PYTHON": sys.executable}
        subprocess.run([node, "scripts/build.mjs"], cwd=self.root, env=environment, check=True)
        # An editable install finds both in the checkout.
        if version != "editable":
            build_data["force_include"] |= {name: f"tabside/cli/bundled/{name}" for name in ("dist", "web")}

"""Suites and benchmarks on real models and on aimock. docs/qualifying.md says how to run them.

Whatever starts one of them imports this package first, so this is the one place that refuses CI.
"""

import os
import sys

if "CI" in os.environ:
    sys.exit("The conformance suites download and run real models, so they do not run in CI. Unset CI to run them.")

"""What a suite is given: the command's options, and a page with the model loaded."""

import re
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabside._errors import TabsideError
from tabside.cli.chromium import launch_chromium
from tabside.cli.models import find_model
from tests.support import ROOT
from tests.support.site import Site
from tests.support.tab import Tab

LOAD = """
const { url, ...options } = arg;
window.model = await tabside.loadLanguageModel(url, options);
"""
SECONDS = 600
"""For one load or one case."""


class Bench:
    def __init__(self, options):
        self.options = options
        self.setup = {}
        """What the figures were measured on. It goes into the report."""

    def wants(self, name):
        return re.search(self.options.only, name) is not None

    def find_model(self):
        engine = self.options.engine
        model = find_model(self.options.model, ROOT / "models", "onnx" if engine == "transformers" else "gguf")
        if engine not in (None, model.engine):
            raise TabsideError("INVALID_OPTION", f"{self.options.model} is a model for {model.engine}, not {engine}.")
        return model

    @contextmanager
    def model_tab(self):
        """A `Tab` on the built package, in which `model` is loaded."""
        model, threads = self.find_model(), self.options.threads
        with TemporaryDirectory() as folder, Site(Path(folder)) as site, sync_playwright() as playwright:
            listing = model.serve(site)
            settings = {key: listing[key] for key in ("url", "engine", "dtype") if listing[key]}
            # A profile in memory has too small a storage quota for a model.
            with launch_chromium(playwright, ["--unlimited-storage"]) as browser:
                tab = Tab(browser.new_page())
                tab.load(site)
                tab.run(LOAD, settings | {"numThreads": threads}, timeout=SECONDS)
                self.setup = {
                    "model": model.name,
                    "engine": model.engine,
                    "dtype": model.dtype,
                    "threads": threads,
                    "browser": browser.version,
                    "seed": self.options.seed,
                }
                yield tab


def share(flags):
    """How many of `flags` are true."""
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)}" + (f" ({sum(flags) / len(flags):.1%})" if flags else "")

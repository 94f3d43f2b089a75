"""Runs benchmarks on the built package, and writes each one's report to reports/.

A suite is a module of this folder whose name has no leading underscore, with one of two functions:

- `run(bench)` yields its whole report again after each case, so an interrupted run keeps what it had.
- `measure()` returns its report, and needs no model.
"""

import argparse
import json
import os
import pkgutil
import platform
import sys
from importlib import import_module
from pathlib import Path

from tabside._errors import TabsideError
from tests.support import ROOT

from ._bench import Bench


def suites():
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = {name: import_module(f"{__package__}.{name}") for name in names if not name.startswith("_")}
    return {name: module for name, module in modules.items() if hasattr(module, "run") or hasattr(module, "measure")}


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def arguments(known):
    parser = argparse.ArgumentParser("npm run bench --", description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(known)} (default: all)")
    parser.add_argument("--cases", type=Path, help="the JSON Lines file of the tools suite")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="a name, a file or a folder")
    parser.add_argument("--engine", choices=("wllama", "transformers"), help="default: by the model's files, or wllama")
    parser.add_argument("--limit", type=positive, help="at most this many cases, or runs of each workflow")
    parser.add_argument("--only", default="", help="a regular expression for the cases or workflows to run")
    parser.add_argument("--seed", type=int, default=0, help="for the sample of cases and the workflows' values")
    parser.add_argument("--threads", type=positive, default=min(os.cpu_count() or 1, 8))
    parser.add_argument("--reports", type=Path, default=ROOT / "reports")
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in known]:
        parser.error(f"there is no suite {unknown[0]!r}: choose from {', '.join(known)}")
    if options.cases and not options.cases.is_file():
        parser.error(f"there is no file at {options.cases}")
    if not options.cases and "tools" in options.suites:
        parser.error("the tools suite needs --cases PATH")
    if not options.suites:
        options.suites = [name for name in known if options.cases or name != "tools"]
        if not options.cases:
            print("Leaving out the tools suite, which needs --cases PATH.", file=sys.stderr)
    return options


def run(name, module, options):
    bench = Bench(options)
    machine = {"platform": platform.platform(), "cores": os.cpu_count()}
    report = None
    options.reports.mkdir(parents=True, exist_ok=True)

    def save(complete):
        path = options.reports / f"{'-'.join([name, *([bench.setup['engine']] if bench.setup else [])])}.json"
        draft = path.with_suffix(".part")
        whole = {"suite": name, "complete": complete, **machine, **bench.setup, "report": report}
        draft.write_text(json.dumps(whole, indent=1, ensure_ascii=False), encoding="utf-8")
        draft.replace(path)
        return path

    for report in module.run(bench) if hasattr(module, "run") else [module.measure()]:  # noqa: B007
        save(complete=False)
    summary = report.get("summary", report) if isinstance(report, dict) else report
    print(f"{name}: {json.dumps(summary, indent=1)}\nWritten to {save(complete=True)}")


def main():
    if os.environ.get("CI"):
        sys.exit("The benchmarks download and run real models, so they do not run when CI is set.")
    known = suites()
    options = arguments(known)
    try:
        for name in options.suites:
            run(name, known[name], options)
    except TabsideError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

"""The dated report. Contracts are tabside's to keep and quality is the model's, so they are counted apart."""

import json
import os
import platform
import subprocess
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import ROOT

from .report_page import render


class Report:
    def __init__(self, config):
        self._config = config
        self._started = datetime.now(UTC)
        self._targets = {}
        self._cases = {}
        self._page = None

    def facts(self, target):
        """A dict to fill in."""
        return self._targets.setdefault(
            target.name, {"engine": target.engine, "mocked": target.mocked, "model": target.model}
        )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        outcome = yield
        case = self._cases.setdefault(item.nodeid, _identify(item) | {"contract": "unfinished", "seconds": 0})
        case["quality"] = dict(item.user_properties).get("quality", [])
        if call.when == "call":
            case["seconds"] = round(outcome.duration, 3)
        if outcome.skipped:
            case |= {"contract": "skipped", "reason": outcome.longrepr[2].removeprefix("Skipped: ")}
        elif outcome.failed and case["contract"] != "failed":
            case |= {"contract": "failed", "reason": call.excinfo.exconly()}
        elif call.when == "call":
            case["contract"] = "passed"
        return outcome

    def pytest_sessionfinish(self, session):
        if not self._cases:
            return
        cases = list(self._cases.values())
        commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
        report = {
            "format": 1,
            "date": self._started.isoformat(timespec="seconds"),
            "seconds": round((datetime.now(UTC) - self._started).total_seconds(), 1),
            "version": json.loads((ROOT / "package.json").read_text())["version"],
            "commit": commit.stdout.strip() or None,
            "arguments": list(map(str, self._config.invocation_params.args)),
            "notRun": session.testscollected - len(cases),
            "host": {"system": platform.platform(), "cores": os.cpu_count()},
            "targets": {
                name: facts | _tally([case for case in cases if case["target"] == name])
                for name, facts in self._targets.items()
            },
            **_tally(cases),
            "cases": cases,
        }
        folder = Path(self._config.getoption("reports"))
        folder.mkdir(parents=True, exist_ok=True)
        self._page = folder / f"conformance-{self._started:%Y-%m-%dT%H%M%SZ}-{os.getpid()}.html"
        self._page.with_suffix(".json").write_text(json.dumps(report, indent=2) + "\n")
        self._page.write_text(render(report), encoding="utf-8", errors="backslashreplace")
        if self._config.getoption("require_quality") and report["quality"]["missed"] and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        cases = self._cases.values()
        counts = _tally(cases)["quality"]
        if total := sum(counts.values()):
            title = f"model quality: right in {counts['met']} of {total} cases"
            terminalreporter.section(title, yellow=bool(counts["missed"]))
        for case in cases:
            for miss in (check for check in case["quality"] if not check["met"]):
                where = f"{case['scenario']} ({case['target']}, {case['api']}, {case['route']})"
                terminalreporter.line(f"MISSED {where}: expected {miss['expected']!r}, got {miss['actual']!r}")
        if self._page:
            terminalreporter.line(f"Report: {self._page}")


def _identify(item):
    setup = item.callspec.params.get("setup") if hasattr(item, "callspec") else None
    if not setup:
        return {"scenario": item.nodeid, "target": None, "api": None, "route": None}
    variant = item.callspec.id.replace(str(setup), "").strip("-")
    name = item.originalname.removeprefix("test_").replace("_", "-") + (f" ({variant})" if variant else "")
    return {"scenario": name, "target": setup.target.name, "api": setup.api, "route": setup.route}


def _tally(cases):
    """A case's quality is met only if all of its checks are."""
    contracts = Counter(case["contract"] for case in cases)
    marks = [all(check["met"] for check in case["quality"]) for case in cases if case["quality"]]
    return {
        "contract": {name: contracts[name] for name in ("passed", "failed", "skipped", "unfinished")},
        "quality": {"met": marks.count(True), "missed": marks.count(False)},
    }

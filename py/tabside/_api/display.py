"""What people see: a result that prints tidily, and a progress bar in a notebook. All text in HTML is escaped."""

from __future__ import annotations

import sys
from collections.abc import Callable
from html import escape
from pprint import pformat
from typing import Any

from .. import _results
from .._engine.bridge import LoadProgress
from .._json import to_text
from .._messages import parts_of, result_text

_PHASES = {"fetch": "Downloading", "init": "Starting", "ready": "Ready"}


class GenerationResult(_results.GenerationResult):
    """`text` is the latest round's, so check `stop_reason`. `has_output` tells an absent `output` from None."""

    def __repr__(self) -> str:
        answer = f"output={self.output!r}" if self.has_output else f"text={self.text!r}"
        extras = "".join(f", {name}={value!r}" for name in ("tool_calls", "warnings") if (value := getattr(self, name)))
        return f"GenerationResult({answer}, stop_reason={self.stop_reason!r}{extras})"

    def _repr_html_(self) -> str:
        results = {m["call_id"]: f" → {result_text(m)}" for m in self.new_messages if m["role"] == "tool"}
        calls = [
            f"{call['name']}({to_text(call['arguments'])})" + results.get(call["id"], "")
            for message in self.new_messages
            for call in parts_of(message, "tool_call")
        ]
        tokens = self.usage.output_tokens
        facts = [
            self.stop_reason,
            *([] if tokens is None else [f"{tokens} tokens"]),
            f"{self.duration_ms / 1000:.1f} s",
        ]
        notes = [" · ".join(facts), *(warning.message for warning in self.warnings)]
        answer = pformat(self.output, sort_dicts=False) if self.has_output else self.text
        return "".join(
            [*map(_note, calls), f'<pre style="white-space:pre-wrap">{escape(answer)}</pre>', *map(_note, notes)]
        )


def _note(text: str) -> str:
    return f'<div style="opacity:.7;font-size:.85em">{escape(text)}</div>'


def notebook_progress() -> Callable[[LoadProgress], None]:
    """Shows one bar that updates in place, in a Jupyter kernel or marimo. Elsewhere it does nothing."""
    show = _notebook_output()
    shown = ""

    def report(progress: LoadProgress) -> None:
        nonlocal shown
        value = "" if progress.fraction is None else f' value="{progress.fraction:.2f}"'
        size = f" · {progress.total_bytes / 1e6:,.0f} MB" if progress.total_bytes else ""
        html = f"<progress{value}></progress> {_PHASES[progress.phase]}{size}"
        if show and html != shown:
            show(shown := html)

    return report


def _notebook_output() -> Callable[[str], object] | None:
    marimo: Any = sys.modules.get("marimo")
    if marimo and marimo.running_in_notebook():
        return lambda html: marimo.output.replace(marimo.Html(html))
    ipython: Any = sys.modules.get("IPython")
    if not (ipython and ipython.get_ipython()):
        return None
    handle = ipython.display.display({"text/html": "<progress></progress>"}, raw=True, display_id=True)
    return lambda html: handle.update({"text/html": html}, raw=True)

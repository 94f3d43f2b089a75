"""From the speed suite's records to ratios, a table and a chart."""

import math
from collections import defaultdict
from html import escape
from statistics import median

from ._table import table

LOAD_MARGIN_MS = 150


def _figures(records):
    done = [record for record in records if not record.get("error")]
    figures = {"cases": len(records), "failed": len(records) - len(done)}
    if any("right" in record for record in records):
        figures["right"] = sum(record.get("right", False) for record in records)
    for name in ("ms", "fed", "cached", "generated"):
        values = [record[name] for record in done or records if record.get(name) is not None]
        figures[name] = round(median(values)) if values else None
    return figures


def _compare(subjects, figures, goal):
    """The ratio is the median over the cases that both finished. A peer that mostly fails is not the fastest."""
    peers = [name for name, it in figures.items() if name != "tabside" and it["failed"] * 2 <= it["cases"]]
    if not peers or "tabside" not in subjects:
        return {}
    peer = min(peers, key=lambda name: figures[name]["ms"])
    both = zip(subjects["tabside"], subjects[peer], strict=False)
    pairs = [(ours["ms"], theirs["ms"]) for ours, theirs in both if not ours.get("error") and not theirs.get("error")]
    if not pairs:
        return {}
    ratio, behind = median(theirs / ours for ours, theirs in pairs), median(ours - theirs for ours, theirs in pairs)
    as_right = figures["tabside"].get("right", 0) >= max(it.get("right", 0) for it in figures.values())
    fast = ratio >= goal if goal else behind <= LOAD_MARGIN_MS
    return {"peer": peer, "ratio": round(ratio, 2), "behind_ms": round(behind), "fast": fast, "as_right": as_right}


def results(records, goals):
    """A row without a goal is judged by `LOAD_MARGIN_MS`."""
    groups = defaultdict(lambda: defaultdict(list))
    for record in records:
        groups[record["engine"], record["row"]][record["subject"]].append(record)
    rows = []
    for (engine, row), subjects in groups.items():
        figures = {name: _figures(own) for name, own in subjects.items()}
        compared = _compare(subjects, figures, goals[row])
        rows.append({"engine": engine, "row": row, "goal": goals[row], **compared, "subjects": figures})
    return rows


def _verdict(row):
    if "ratio" not in row:
        return ["no ratio", "", ""]
    missed = [words for words, holds in (("slow", row["fast"]), ("less right", row["as_right"])) if not holds]
    if row["goal"]:
        return [f"{row['ratio']}x {row['peer']}", f"{row['goal']}x", ", ".join(missed) or "met"]
    return [f"{row['behind_ms']:+} ms", f"+{LOAD_MARGIN_MS} ms", ", ".join(missed) or "met"]


def _right(figures):
    return f"{figures['right']}/{figures['cases']}" if "right" in figures else ""


def lines(rows):
    cells = [
        ["engine", "row", "subject", "ms", "right", "failed", "fed", "cached", "generated", "ratio", "goal", "verdict"]
    ]
    for row in rows:
        for name, it in row["subjects"].items():
            counts = [it["ms"], _right(it), it["failed"] or "", it["fed"], it["cached"], it["generated"]]
            ours = name == "tabside"
            label = [row["engine"], row["row"]] if ours else ["", ""]
            cells.append([*label, name, *counts, *(_verdict(row) if ours else ["", "", ""])])
    return table(cells)


def chart(rows):
    """One bar a row, from 1x on a logarithmic axis, with a tick at its goal."""
    rows = [row for row in rows if "ratio" in row]
    ratios = [max(row["ratio"], 0.01) for row in rows]
    low, high = math.floor(math.log2(min([0.5, *ratios]))), math.ceil(math.log2(max([16, *ratios])))
    bottom = 52 + 24 * len(rows)

    def x(ratio):
        return round(240 + 400 * (math.log2(ratio) - low) / (high - low), 1)

    def text(left, top, words, anchor="start"):
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [text(12, 22, "Times as fast as the fastest peer (median). A black tick is the goal; green bars meet it.")]
    for power in range(low, high + 1):
        parts.append(f'<path d="M{x(2**power)} 48V{bottom}" stroke="{"#ddd" if power else "#666"}"/>')
        parts.append(text(x(2**power), 43, f"{2**power:g}x", "middle"))
    for at, (row, ratio) in enumerate(zip(rows, ratios, strict=True)):
        top, (left, right) = 54 + 24 * at, sorted((x(1), x(ratio)))
        colour = "#2a7f62" if row["fast"] and row["as_right"] else "#c8782a"
        parts.append(f'<rect x="{left}" y="{top}" width="{max(right - left, 1):.1f}" height="16" fill="{colour}"/>')
        if row["goal"]:
            parts.append(f'<path d="M{x(row["goal"])} {top - 2}v20" stroke="#000" stroke-width="2"/>')
        ours, theirs = (_right(row["subjects"][name]) for name in ("tabside", row["peer"]))
        parts.append(text(228, top + 13, f"{row['engine']}: {row['row']}", "end"))
        parts.append(text(656, top + 13, _verdict(row)[0] + (f", right {ours} against {theirs}" if ours else "")))
    frame = (
        f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 960 {bottom + 10}" font-family="sans-serif" font-size="13"'
    )
    return "\n".join([f"<svg {frame}>", '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"])

"""The report as one page with no scripts. Models write much of it, so all text goes through ElementTree."""

import json
from xml.etree.ElementTree import Element, tostring

STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #8886 }
table { border-collapse: collapse; margin: .5rem 0 }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #8883; text-align: left; vertical-align: top }
td { overflow-wrap: anywhere; font-variant-numeric: tabular-nums }
td:first-child { min-width: 13rem }
td > span { white-space: nowrap }
code, pre { font-size: 13px; white-space: pre-wrap; margin: 0 }
.passed, .met { color: light-dark(#116329, #56d364) }
.failed, .unfinished { color: light-dark(#b31d28, #ff7b72); font-weight: 600 }
.missed { color: light-dark(#8a5a00, #e3b341); font-weight: 600 }
.skipped { color: GrayText }
"""
FACTS = ("model", "browser", "adapter", "cores", "memoryGb", "isolated", "loaded", "loadSeconds")


def tag(name, /, *children, **attributes):
    element = Element(name, {key.rstrip("_"): value for key, value in attributes.items()})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        else:
            element.text = str(child)
    return element


def table(head, rows):
    lines = [tag("tr", *(tag("th", name) for name in head))] if head else []
    return tag("table", *lines, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))


def code(value):
    return tag("code", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def counted(counts):
    found = [tag("span", f"{count} {name} ", class_=name) for name, count in counts.items() if count]
    return tag("span", *found) if found else "not marked"


def render(report):
    title = f"tabside conformance, {report['date']}"
    about = f"tabside {report['version']} ({report['commit']}) on {report['host']['system']}, in {report['seconds']} s."
    summary = [
        [name, facts.get("browser", ""), counted(facts["contract"]), counted(facts["quality"])]
        for name, facts in report["targets"].items()
    ]
    body = [tag("h1", title), tag("p", about), tag("p", code(" ".join(["pytest", *report["arguments"]])))]
    if report["notRun"]:
        body.append(tag("p", f"The run ended early: {report['notRun']} cases did not run.", class_="failed"))
    body.append(table(["Target", "Browser", "Contracts", "Model quality"], summary))
    for name, facts in report["targets"].items():
        body += _target(name, facts, [case for case in report["cases"] if case["target"] == name])
    if others := [case for case in report["cases"] if not case["target"]]:
        rows = [[case["scenario"], _contract(case), case.get("reason", "")] for case in others]
        body += [tag("h2", "Other checks"), table(["Check", "Result", "Reason"], rows)]
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", STYLE),
    ]
    page = tag("html", tag("head", *head), tag("body", *body), lang="en")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _target(name, facts, cases):
    yield tag("h2", name)
    yield table(None, [[key, code(facts[key])] for key in FACTS if facts.get(key) is not None])
    if files := facts.get("files"):
        rows = [[path, f"{file['size']:,}", code(file["sha256"])] for path, file in files.items()]
        yield tag("details", tag("summary", "Model files"), table(["File", "Bytes", "SHA-256"], rows), open="")

    yield tag("h3", "Contracts")
    yield tag("p", "What tabside promises with any model.")
    if failed := [[_place(case), tag("pre", case["reason"])] for case in cases if case["contract"] == "failed"]:
        yield table(["Failed", "Why"], failed)
    yield _grid(cases, _contract)
    reasons = {}
    for case in (case for case in cases if case["contract"] == "skipped"):
        reasons.setdefault(case["reason"], {})[case["scenario"]] = None
    if reasons:
        yield table(["Why skipped", "Scenarios"], [[reason, ", ".join(names)] for reason, names in reasons.items()])

    if marked := [case for case in cases if case["quality"]]:
        yield tag("h3", "Model quality")
        yield tag("p", "Whether this model made the right calls and gave the right answers.")
        yield _grid(marked, _quality)
        misses = [(case, check) for case in marked for check in case["quality"] if not check["met"]]
        if misses:
            rows = [[_place(case), c["check"], code(c["expected"]), code(c["actual"])] for case, c in misses]
            yield table(["Missed", "What", "Expected", "Got"], rows)


def _grid(cases, cell):
    columns = list(dict.fromkeys(sorted((case["api"], case["route"]) for case in cases)))
    rows = {}
    for case in cases:
        rows.setdefault(case["scenario"], [""] * len(columns))[columns.index((case["api"], case["route"]))] = cell(case)
    return table(["Scenario", *map(", ".join, columns)], [[name, *cells] for name, cells in rows.items()])


def _place(case):
    return f"{case['scenario']}: {case['api']}, {case['route']}"


def _contract(case):
    result = case["contract"]
    text = f"{result}, {case['seconds']:.2f} s" if result == "passed" else result
    return tag("span", text, class_=result, title=case.get("reason", ""))


def _quality(case):
    result = "met" if all(check["met"] for check in case["quality"]) else "missed"
    return tag("span", result, class_=result)

"""Each layer imports only from those below it."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "py/tabside"

# Lowest first. Names in one string are of one rank, and may use one another.
LAYERS = [
    "_errors _limits _checks _json _signal _messages _results _schema _tools _port",
    "_engine",
    "_events _media _options _sources",
    "_turn",
    "_loop",
    "_model",
    "_transports",
    "_loading",
    "_chat _engine_api",
    "_service _browser",
    "_api",
    "__init__ sync testing cli",
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


def python_imports():
    """Each file, with the full name of everything that it imports, also inside functions."""
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((parts, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = [*parts[: -node.level], *(node.module.split(".") if node.module else ())]
                yield from ((parts, [*base, alias.name]) for alias in node.names)


def test_python_imports_only_downward():
    edges = {(parts[1], name[1]) for parts, name in python_imports() if name[0] == "tabside" and len(name) > 1}
    assert {user for user, _ in edges} <= RANK.keys(), "give each new module its place in LAYERS"
    public = RANK["__init__"]  # any other name is one that the package exports
    assert {(user, used) for user, used in edges if RANK.get(used, public) > RANK[user]} == set()


def test_one_module_touches_the_browser():
    assert {parts[1:] for parts, name in python_imports() if name[0] in ("js", "pyodide")} == {("_browser",)}


def test_bridges_use_neither_the_page_api_nor_one_another():
    engines = ["chrome", "transformers", "webllm", "wllama"]
    closed = [ROOT / "js", *(ROOT / "worker" / engine for engine in engines)]
    paths = [path for folder in (*engines, "shared") for path in (ROOT / "worker" / folder).glob("*.ts")]
    edges = [
        (path, (path.parent / name).resolve())
        for path in paths
        for name in re.findall(r"from '(\.\./[^']+)'", path.read_text(encoding="utf-8"))
    ]
    assert edges
    assert [(path, used) for path, used in edges if any(map(used.is_relative_to, closed))] == []

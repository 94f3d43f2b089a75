"""Runs inside the pinned Pyodide, so that the bytecode always matches its interpreter.

The library that ships holds tabside and every module that its import statements reach, at any depth and
whether they run at start-up or later. Only the lazy imports that others make of UNUSED are not followed.
"""

import ast
import importlib.util
import json
import marshal
import sys
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile, ZipInfo

# Imported by the interpreter, by C modules or by name, where no statement shows it.
IMPLICIT = """
    _pylong _strptime _sysconfigdata__emscripten_wasm32-emscripten copyreg linecache re site traceback warnings
    encodings.ascii encodings.cp437 encodings.cp1252 encodings.idna encodings.latin_1 encodings.punycode
    encodings.raw_unicode_escape encodings.unicode_escape encodings.utf_8 encodings.utf_8_sig
    encodings.utf_16 encodings.utf_16_be encodings.utf_16_le encodings.utf_32 encodings.utf_32_be encodings.utf_32_le
    pyodide.code pyodide.ffi pyodide.webloop pyodide._package_loader
"""

# Terminals, debuggers, processes, archives, networking and the fallbacks for C modules that Pyodide has.
UNUSED = """
    _pydatetime _pydecimal _pyio _pyrepl argparse ctypes doctest email getopt http
    importlib.metadata multiprocessing concurrent.futures.process concurrent.futures.interpreter optparse pdb
    plistlib pydoc pyodide.console rlcompleter statistics tarfile tracemalloc unittest urllib.request webbrowser xml
"""

Imports = dict[str, bool]
"""The modules that one module imports, and for each whether it is always imported at once."""


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def find_imports(node: ast.AST, package: str, eager: bool = True) -> Iterator[tuple[str, bool]]:
    if isinstance(node, ast.Import):
        yield from ((alias.name, eager) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield module, eager
        yield from ((f"{module}.{alias.name}", eager) for alias in node.names)
    elif not isinstance(node, ast.expr):
        is_main = isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)
        later = is_main or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ExceptHandler)
        for child in ast.iter_child_nodes(node):
            yield from find_imports(child, package, eager and not later)


def write(archive: ZipFile, path: str, data: bytes) -> None:
    archive.writestr(ZipInfo(path), data, archive.compression)


def add_module(archive: ZipFile, path: str, source: bytes, optimize: int) -> Imports:
    tree = ast.parse(source, path)
    code = compile(tree, path, "exec", dont_inherit=True, optimize=optimize)
    # Flag 1 marks bytecode that is never checked against a source file.
    header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
    write(archive, f"{path}c", header + marshal.dumps(code))
    return dict(sorted(find_imports(tree, path.rpartition("/")[0].replace("/", "."))))


def compile_base(out: Path) -> None:
    """Compiles the whole standard library and the wheels, and records what each module imports."""
    stdlib = next(entry for entry in sys.path if entry.endswith(".zip"))
    graph: dict[str, Imports] = {}
    with ZipFile(out / "all.zip", "w") as archive:
        for source in map(ZipFile, [stdlib, *sorted((out / "wheels").iterdir())]):
            for path in source.namelist():
                if ".dist-info/licenses/" in path and not path.endswith("/"):
                    source.extract(path, out / "licences")
                elif path.startswith("rpds/"):
                    # Native code cannot load from a zip. worker/start-python.ts installs it as the whole package.
                    if path.endswith(".so"):
                        (out / "rpds.wasm").write_bytes(source.read(path))
                elif path.endswith(".py") and "/tests/" not in path and "/benchmarks/" not in path:
                    # Pyodide reads its own docstrings as it starts.
                    optimize = 0 if path.startswith(("pyodide/", "_pyodide/")) else 2
                    graph[module_name(path)] = add_module(archive, path, source.read(path), optimize)
                elif path.startswith("jsonschema_specifications/schemas/") and not path.endswith("/"):
                    write(archive, path, source.read(path))
    (out / "imports.json").write_text(json.dumps(graph))


def reachable(graph: dict[str, Imports], roots: list[str]) -> set[str]:
    unused = tuple(f"{name}." for name in UNUSED.split())
    found: set[str] = set()
    pending = list(roots)
    while pending:
        name = pending.pop()
        if name in graph and name not in found:
            found.add(name)
            pending.append(name.rpartition(".")[0])
            pending += [child for child, eager in graph[name].items() if eager or not f"{child}.".startswith(unused)]
    return found


def compile_library(base: Path, source: Path, files: list[str], out: Path) -> None:
    graph = json.loads((base / "imports.json").read_text())
    roots = [*IMPLICIT.split(), "asyncio", "jsonschema", *(name for name in graph if name.startswith("_pyodide."))]
    with ZipFile(out / "python_stdlib.zip", "w") as archive, ZipFile(base / "all.zip") as everything:
        for path in files:
            data = (source / path).read_bytes()
            if path.endswith(".py"):
                roots += add_module(archive, path, data, optimize=0)
            else:
                write(archive, path, data)
        needed = reachable(graph, roots)
        for path in everything.namelist():
            if not path.endswith(".pyc") or module_name(path[:-1]) in needed:
                write(archive, path, everything.read(path))

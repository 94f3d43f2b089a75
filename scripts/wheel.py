"""Writes the browser's wheel and a PEP 503 index. Usage: wheel.py DIST DEPENDENCY_WHEELS

Only the standard library and pip are used, because the build must run where no packages have been installed.
"""

import ast
import base64
import bz2
import hashlib
import io
import json
import shutil
import subprocess
import sys
import tokenize
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

ROOT = Path(__file__).parents[1]
LEFT_OUT = {"cli", "_service"}
"""The command, and what serves the JavaScript API alone."""
PAGE_SCRIPTS = {"element.js"}
UNDOCUMENTED = {
    "_chat",
    "_engine",
    "_loop",
    "_port",
    "_schema",
    "_sources",
    "_transports",
    "_turn",
    "_browser",
    "_checks",
    "_json",
    "_limits",
    "_loading",
    "_model",
    "_signal",
}
"""No user asks these for help, and their docstrings and comments would take the wheel past its 300 KB."""


def fetch_pinned(pins: Path) -> list[Path]:
    """The Pyodide wheels that a requirements file pins by hash. They are fetched once."""
    info = json.loads((ROOT / "node_modules/pyodide/pyodide-lock.json").read_text())["info"]
    key = hashlib.sha256(pins.read_bytes() + info["abi_version"].encode()).hexdigest()[:16]
    folder = ROOT / "node_modules/.cache/tabside" / f"wheels-{key}"
    if not (folder / "complete").exists():
        target = [f"--python-version={info['python']}", f"--platform=pyemscripten_{info['abi_version']}_wasm32"]
        exact = ["--only-binary=:all:", "--no-deps", "--ignore-requires-python", "--require-hashes", "-r", pins]
        pip = [sys.executable, "-m", "pip", "download", "-qq", "--disable-pip-version-check", "--dest", folder]
        subprocess.run([*pip, "--implementation=cp", *target, *exact], check=True)
        (folder / "complete").touch()
    return sorted(folder.glob("*.whl"))


def without_prose(source: bytes) -> bytes:
    """Every other line keeps its number, so a traceback also fits the repository's file."""
    lines = source.split(b"\n")
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = token.line[: token.start[1]].rstrip().encode()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Expr(ast.Constant(str()), lineno=first, end_lineno=int(last), col_offset=column):
                lines[first - 1 : last] = [lines[first - 1][:column] + b'""', *[b""] * (last - first)]
    return b"\n".join(lines)


def package_files(dist: Path) -> dict[str, bytes]:
    package = ROOT / "py/tabside"
    sources = [path.relative_to(package) for path in package.rglob("*") if path.is_file()]
    kept = [path for path in sources if path.parts[0] not in LEFT_OUT and "__pycache__" not in path.parts]
    scripts = [dist / "host.js", *dist.glob("engines/*.js"), *dist.glob("hosted/*.js")]
    scripts = [path for path in scripts if path.name not in PAGE_SCRIPTS]
    files = {}
    for path in kept:
        data = (package / path).read_bytes()
        is_internal = path.suffix == ".py" and path.parts[0].removesuffix(".py") in UNDOCUMENTED
        files[f"tabside/{path.as_posix()}"] = without_prose(data) if is_internal else data
    code = {path.relative_to(dist).with_suffix("").as_posix(): path.read_text("utf-8") for path in sorted(scripts)}
    files["tabside/_scripts.json.bz2"] = bz2.compress(json.dumps(code).encode())
    return dict(sorted(files.items()))


def write_wheel(dist: Path, folder: Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    stem = f"tabside_browser-{project['version']}"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: tabside-browser",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
    ]
    files = package_files(dist) | {
        f"{stem}.dist-info/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{stem}.dist-info/licenses/NOTICES.txt": (dist / "NOTICES.txt").read_bytes(),
        f"{stem}.dist-info/METADATA": "\n".join([*metadata, ""]).encode(),
        f"{stem}.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for name, data in files.items()}
    rows = [f"{name},sha256={digests[name].rstrip('=')},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()

    wheel = folder / f"{stem}-py3-none-any.whl"
    with ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, ZIP_DEFLATED, 9)


def write_index(folder: Path) -> None:
    for wheel in folder.glob("*.whl"):
        page = folder / wheel.name.partition("-")[0].replace("_", "-") / "index.html"
        page.parent.mkdir(exist_ok=True)
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        page.write_text(f'<!doctype html>\n<a href="../{wheel.name}#sha256={digest}">{wheel.name}</a>\n')


def main(dist: Path, dependencies: Path) -> None:
    folder = dist / "wheels"
    folder.mkdir(exist_ok=True)
    for wheel in [*dependencies.glob("*.whl"), *fetch_pinned(ROOT / "scripts/wheel.txt")]:
        shutil.copy(wheel, folder)
    write_wheel(dist, folder)
    write_index(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""What the build promises of dist/."""

import gzip
import json
import re

from tests.support import DIST, ROOT


def gzipped_size(paths):
    return sum(len(gzip.compress(path.read_bytes(), 6)) for path in paths)


def with_static_imports(path):
    names = re.findall(r'^(?:import|}) [^(\n]*"\./(chunk-\w+\.js)";$', path.read_text(), re.MULTILINE)
    return {path}.union(*(with_static_imports(DIST / name) for name in names))


def test_the_page_script_is_at_most_25_kb():
    assert gzipped_size([DIST / "tabside.global.js"]) <= 25_000
    assert gzipped_size(with_static_imports(DIST / "tabside.js")) <= 25_000


def test_the_python_runtime_is_at_most_6_mb():
    assert gzipped_size([DIST / "worker.js", *(DIST / "pyodide").iterdir()]) <= 6_000_000


def test_both_builds_export_the_same_names(tab, site):
    names = tab.run("return Object.keys(tabside).sort()")
    tab.page.add_script_tag(url=f"{site.url}/dist/tabside.global.js")
    assert tab.run("return Object.keys(tabside).sort()") == names
    assert "loadLanguageModel" in names


def test_notices_name_every_copied_package():
    notices = (DIST / "NOTICES.txt").read_text()
    listed = [name for path in (ROOT / "worker/vendor").iterdir() for name in json.loads(path.read_text())]
    assert [name for name in [*listed, "pyodide", "jsonschema", "rpds_py"] if f"\n{name}" not in notices] == []

import json
import shutil
from contextlib import contextmanager

import pytest

from tabside.cli.server import Server
from tests.support import ROOT
from tests.support.answer import ANSWER

from .commands import run, serving

TOOLS = ["vite@8.4.6", "webpack@5.114.5", "webpack-cli@6.0.1", "webpack-dev-server@5.2.7"]
PINS = json.loads((ROOT / "package.json").read_text())["devDependencies"]

APP = f"""
import * as tabside from 'tabside';
tabside.configure({{ assetsUrl: '/tabside/' }});
window.answer = async (arg) => {{ {ANSWER} }};
"""
TYPED = """
import { defineTool, loadLanguageModel, TabsideError } from 'tabside';
import * as testing from 'tabside/testing';

const model = await loadLanguageModel('model.gguf', { engine: 'wllama' });
const clock = defineTool({ description: 'The time.', inputSchema: { type: 'object' }, execute: () => 'noon' });
const result = await model.generate([{ role: 'user', content: 'Hi' }], { tools: { clock } }).result();
export const text: string = result.text;
export const code = (error: unknown) => (error instanceof TabsideError ? error.code : Object.keys(testing));
// @ts-expect-error A misspelt option is a type error.
model.generate([], { temprature: 0 });
"""


def install(folder, *packages):
    run(folder, "npm", "install", "--no-audit", "--no-fund", *packages)


@pytest.fixture(scope="module", params=["tarball", "git"])
def app(request, clone, tmp_path_factory, tiny_gguf, playwright):
    """Tests that use Playwright are run last, so all of these ask for it, or each app would be installed twice."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    if request.param == "tarball":
        run(clone, "npm", "pack", "--pack-destination", folder)
    install(folder, next(folder.glob("*.tgz"), f"git+{ROOT.as_uri()}"), *TOOLS, f"typescript@{PINS['typescript']}")
    run(folder, "npx", "--no", "tabside-assets", "public/tabside")
    shutil.copy(tiny_gguf, folder / "public")
    (folder / "src").mkdir()
    (folder / "src/index.js").write_text(APP)
    return folder


@contextmanager
def static(folder):
    with Server(headers={}) as server:
        server.mount("/", folder)
        yield server.url


def answer_at(new_tab, server, path):
    with server as url:
        tab = new_tab(url=url + path)
        tab.page.wait_for_function("'answer' in window")
        return tab.run("return answer('/tiny.gguf')")


def test_script_tag(app, new_tab, expected):
    (app / "tag.html").write_text('<script src="node_modules/tabside/dist/tabside.global.js"></script>')
    with static(app) as url:
        assert new_tab(url=f"{url}/tag.html").run(ANSWER, "public/tiny.gguf") == expected


@pytest.mark.parametrize("mode", ["development", "production"])
def test_vite(app, new_tab, expected, mode):
    (app / "index.html").write_text('<script type="module" src="/src/index.js"></script>')
    if mode == "production":
        run(app, app / "node_modules/.bin/vite", "build", "--outDir", "vite-out", may_warn=False)
        server = static(app / "vite-out")
    else:
        server = serving(app, app / "node_modules/.bin/vite", "--host", "127.0.0.1")
    assert answer_at(new_tab, server, "/") == expected


@pytest.mark.parametrize("mode", ["development", "production"])
def test_webpack(app, new_tab, expected, mode):
    webpack = app / "node_modules/.bin/webpack"
    (app / "public/webpack.html").write_text('<script src="/main.js"></script>')
    if mode == "production":
        run(app, webpack, "--mode", mode, "--fail-on-warnings", "--output-path", "webpack-out")
        shutil.copytree(app / "public", app / "webpack-out", dirs_exist_ok=True)
        server = static(app / "webpack-out")
    else:
        server = serving(app, webpack, "serve", "--mode", mode, "--host", "127.0.0.1")
    assert answer_at(new_tab, server, "/webpack.html") == expected


@pytest.mark.parametrize("module", ["nodenext", "preserve"])
def test_types_compile_in_a_strict_project(app, module):
    """Library checks are on, and no optional peer is installed."""
    (app / "typed.ts").write_text(TYPED)
    assert run(app, app / "node_modules/.bin/tsc", "--strict", "--noEmit", "--module", module, "typed.ts") == ""


def test_types_of_every_subpath_compile_with_their_peers(app):
    package = json.loads((app / "node_modules/tabside/package.json").read_text())
    install(app, *(f"{name}@{PINS[name]}" for name in [*package["peerDependencies"], "@types/react", "@types/node"]))
    subpaths = [key.replace(".", "tabside") for key, value in package["exports"].items() if isinstance(value, dict)]
    (app / "all.ts").write_text("".join(f"export * as m{n} from '{path}';\n" for n, path in enumerate(subpaths)))
    flags = ["--strict", "--noEmit", "--module", "preserve", "--skipLibCheck"]
    assert run(app, app / "node_modules/.bin/tsc", *flags, "all.ts") == ""

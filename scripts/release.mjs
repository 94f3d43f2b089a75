/**
 * `npm run release`: makes release/, a Pyodide to self-host whose lock file has tabside and all that it needs, as
 * bytecode. pyodide-build compiles with the Python that runs it, so that must be the same as Pyodide's.
 */
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildAll, setUpNode } from './setup.mjs';
import { aside, digest, fail, readJson, root, run, windows } from './shell.mjs';

setUpNode();
const stock = join(root, 'node_modules/pyodide');
const { info } = readJson(join(stock, 'pyodide-lock.json'));
const minor = info.python.split('.', 2).join('.');
const python = process.env.TABSIDE_RELEASE_PYTHON ?? `python${minor}`;
const found = spawnSync(python, ['-c', 'import sys; print(*sys.version_info[:2], sep=".")'], { encoding: 'utf8' });
if (found.stdout?.trim() !== minor) {
  fail(`A release needs Python ${minor}, as Pyodide has, and "${python}" is not that. Set TABSIDE_RELEASE_PYTHON.`);
}

const pins = join(root, 'scripts/release.txt');
const tools = join(root, '.cache', `release-${digest(minor, readFileSync(pins))}`);
const tool = (name) => join(tools, windows ? `Scripts/${name}.exe` : `bin/${name}`);
if (!existsSync(join(tools, 'complete'))) {
  console.error('Installing pyodide-build...');
  run(python, ['-m', 'venv', '--clear', tools], aside);
  run(tool('python'), ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', pins], aside);
  writeFileSync(join(tools, 'complete'), '');
}

buildAll();
const release = join(root, 'release');
const lock = join(release, 'pyodide-lock.json');
const wheels = readdirSync(join(root, 'dist/wheels')).filter((name) => name.endsWith('.whl'));
rmSync(release, { recursive: true, force: true });
for (const name of ['pyodide.mjs', 'pyodide.asm.mjs', 'pyodide.asm.wasm', 'python_stdlib.zip']) {
  cpSync(join(stock, name), join(release, name));
}
for (const name of ['vendor', 'NOTICES.txt'])
  cpSync(join(root, 'dist', name), join(release, name), { recursive: true });
for (const name of wheels) cpSync(join(root, 'dist/wheels', name), join(release, name));
// The lock tool compares wheels' tags with `platform`, where Pyodide has the name of its compiler instead.
writeFileSync(lock, JSON.stringify({ info: { ...info, platform: `pyemscripten_${info.abi_version}` }, packages: {} }));
// It also refuses a bytecode wheel's tag, but the compiler updates a lock file that it finds.
run(tool('pyodide'), ['lockfile', 'add-wheels', '--input', lock, '--output', lock, ...wheels], {
  ...aside,
  cwd: release,
});
writeFileSync(lock, JSON.stringify({ ...readJson(lock), info }));
run(tool('pyodide'), ['py-compile', '--silent', release], aside);
console.log(release);

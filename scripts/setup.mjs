/** Installs what the scripts need, inside the project's folder, and only what is out of date. */
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  aside,
  digest,
  fail,
  filesUnder,
  manifest,
  readJson,
  root,
  run,
  systemPython,
  venvPython,
  windows,
} from './shell.mjs';

/** A linked folder is shared with other checkouts, so it is not ours to change. */
const isLink = (name) => lstatSync(join(root, name), { throwIfNoEntry: false })?.isSymbolicLink();

export function setUpNode() {
  const current = Object.entries(manifest.devDependencies).every(([name, version]) => {
    const path = join(root, 'node_modules', name, 'package.json');
    return existsSync(path) && readJson(path).version === version;
  });
  if (current || isLink('node_modules')) return;
  console.error('Installing npm packages...');
  // Only the engines' browser builds are used, so their native install scripts are not needed.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    ...aside,
    shell: windows,
  });
}

export function setUpPython() {
  const pins = join(root, 'scripts/requirements.txt');
  const stamp = join(root, '.venv', `pins-${digest(readFileSync(pins))}`);
  if (existsSync(stamp) || isLink('.venv')) return;
  if (spawnSync(systemPython, ['-c', 'import sys; sys.exit(sys.version_info < (3, 11))']).status !== 0) {
    fail(`tabside needs Python 3.11 or later, and "${systemPython}" is not that. Set TABSIDE_PYTHON to one that is.`);
  }
  console.error('Installing Python packages into .venv...');
  run(systemPython, ['-m', 'venv', '.venv'], aside);
  run(venvPython, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '-r', pins], aside);
  writeFileSync(stamp, '');
}

/** Options for running Python with the checkout's own `tabside` importable. */
export const inCheckout = { env: { ...process.env, PYTHONPATH: join(root, 'py') } };

export function setUpChromium() {
  const probe = 'from tabside.cli.chromium import is_installed; raise SystemExit(not is_installed())';
  if (spawnSync(venvPython, ['-c', probe], inCheckout).status === 0) return;
  console.error('Installing Chromium...');
  const unattended = { ...aside, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  const apt = (...args) => spawnSync('apt-get', args, unattended).status === 0;
  const asRoot = process.getuid?.() === 0;
  if (asRoot && apt('update', '-qq') && apt('install', '-qqy', '--no-install-recommends', 'chromium-headless-shell')) {
    return;
  }
  run(venvPython, ['-m', 'playwright', 'install', '--only-shell', 'chromium'], aside);
}

/** A full build writes `sourcesDigest()` here. */
export const buildStamp = join(root, '.cache/built');

export function sourcesDigest() {
  const files = ['js', 'py', 'scripts', 'worker']
    .flatMap((folder) => filesUnder(join(root, folder)).map((file) => `${folder}/${file}`))
    .filter((file) => !file.includes('__pycache__'))
    .concat('package.json', 'package-lock.json', 'pyproject.toml', 'tsconfig.json', 'tsconfig.types.json');
  return digest(...files.flatMap((file) => [file, readFileSync(join(root, file))]));
}

/** Leaves a current dist/ alone, as another command may be serving it. */
export function buildAll() {
  const built = existsSync(join(root, 'dist')) && existsSync(buildStamp) && readFileSync(buildStamp, 'utf8');
  if (built !== sourcesDigest()) run(process.execPath, ['scripts/build.mjs'], aside);
}

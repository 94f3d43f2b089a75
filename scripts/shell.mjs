/** What every script shares. Like them, it runs before node_modules exists. */
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const windows = process.platform === 'win32';
export const venvPython = join(root, '.venv', windows ? 'Scripts/python.exe' : 'bin/python');
export const systemPython = process.env.TABSIDE_PYTHON ?? (windows ? 'python' : 'python3');

export const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
export const manifest = readJson(join(root, 'package.json'));

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a program in the project's folder, and ends this process if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) fail(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Options for set-up steps: their output goes to stderr, so that stdout holds only a command's result. */
export const aside = { stdio: ['ignore', 2, 2] };

export function runBin(name, bin, args, options) {
  run(process.execPath, [join(root, 'node_modules', name, 'bin', bin), ...args], options);
}

/** The files under a folder, as sorted relative paths with forward slashes. */
export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .sort();
}

export function digest(...parts) {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part).update('\0');
  return hash.digest('hex').slice(0, 16);
}

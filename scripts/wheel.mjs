/** Makes dist/wheels/: the wheel for micropip, beside all that it needs, as a package index. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { base } from './build/python.mjs';
import { aside, root, run, systemPython, venvPython } from './shell.mjs';

export function buildWheel(dist) {
  const python = existsSync(venvPython) ? venvPython : systemPython;
  run(python, [join(root, 'scripts/wheel.py'), dist, join(base, 'wheels')], aside);
}

/** `npm test`: lint, types and tests/. With arguments, only pytest runs, and they go to it. */
import { buildAll, setUpChromium, setUpNode, setUpPython } from './setup.mjs';
import { run, runBin, venvPython } from './shell.mjs';

const args = process.argv.slice(2);
setUpNode();
setUpPython();
setUpChromium();
buildAll();
if (args.length === 0) {
  run(venvPython, ['-m', 'ruff', 'check']);
  run(venvPython, ['-m', 'ruff', 'format', '--check']);
  runBin('@biomejs/biome', 'biome', ['check', '--error-on-warnings']);
  run(venvPython, ['-m', 'mypy']);
  runBin('typescript', 'tsc', []);
}
run(venvPython, ['-m', 'pytest', ...args]);

/** `npm test`: lint, types and tests/. With arguments, only pytest runs, and they go to it. */
import { buildAll, setUpChromium, setUpNode, setUpPython } from './setup.mjs';
import { run, runBin, venvPython } from './shell.mjs';

/** A test that hangs fails with a traceback. */
const ON_HANG = ['-o', 'faulthandler_timeout=180', '-o', 'faulthandler_exit_on_timeout=true'];
const pytest = (...given) => run(venvPython, ['-m', 'pytest', ...given]);

const args = process.argv.slice(2);
setUpNode();
setUpPython();
setUpChromium();
buildAll();
if (args.length > 0) pytest(...args);
else {
  run(venvPython, ['-m', 'ruff', 'check']);
  run(venvPython, ['-m', 'ruff', 'format', '--check']);
  runBin('@biomejs/biome', 'biome', ['check', '--error-on-warnings']);
  run(venvPython, ['-m', 'mypy']);
  runBin('typescript', 'tsc', []);
  // Apart, since Playwright holds the event loop that the core's tests need. A file's tests share their tabs.
  for (const part of ['--ignore=tests/browser', 'tests/browser'])
    pytest(part, '-n', '2', '--dist=loadfile', ...ON_HANG);
}

/** `npm start` serves the playground with the default model; `npm start -- COMMAND ...` runs any tabside command. */
import { join } from 'node:path';
import { buildAll, inCheckout, setUpChromium, setUpNode, setUpPython } from './setup.mjs';
import { root, run, venvPython } from './shell.mjs';

const given = process.argv.slice(2);
const serve = ['serve', '--model', 'HuggingFaceTB/SmolLM2-360M-Instruct'];
const args = /^\w/.test(given[0] ?? '') ? given : [...serve, ...given];

setUpNode();
setUpPython();
buildAll();
if (args[0] === 'ask') setUpChromium();
// Ctrl+C reaches the command too, and it is the one to end.
process.on('SIGINT', () => {});
run(venvPython, ['-m', 'tabside.cli', ...args], {
  cwd: process.env.INIT_CWD ?? root,
  env: { TABSIDE_MODELS: join(root, 'models'), ...inCheckout.env },
});

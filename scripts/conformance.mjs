/** `npm run conformance` and `npm run bench`. Further arguments go to pytest, or to the benchmark runner. */
import { buildAll, inCheckout, setUpChromium, setUpNode, setUpPython } from './setup.mjs';
import { fail, run, venvPython } from './shell.mjs';

const [job, ...args] = process.argv.slice(2);
if (process.env.CI !== undefined) {
  fail(`npm run ${job} downloads and runs real models, so it does not run in CI. Unset CI to run it.`);
}
setUpNode();
setUpPython();
setUpChromium();
buildAll();
const module = job === 'bench' ? ['conformance.bench'] : ['pytest', '--override-ini=testpaths=conformance'];
run(venvPython, ['-m', ...module, ...args], inCheckout);

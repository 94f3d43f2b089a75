/** Makes dist/. With --fast, leaves out the type declarations and the wheel. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildStamp, setUpNode, sourcesDigest } from './setup.mjs';
import { root } from './shell.mjs';

const { fast } = parseArgs({ options: { fast: { type: 'boolean' } } }).values;
setUpNode();
// These import packages, so they can load only now.
const { bundle, declareTypes } = await import('./build/bundles.mjs');
const { writeNotices } = await import('./build/notices.mjs');
const { buildPython } = await import('./build/python.mjs');
const { copyVendorFiles, listEngineFiles } = await import('./build/vendor.mjs');
const { buildWheel } = await import('./wheel.mjs');

const dist = join(root, 'dist');
const sources = sourcesDigest();
rmSync(buildStamp, { force: true });
rmSync(dist, { recursive: true, force: true });
const [bundles] = await Promise.all([bundle(dist), buildPython(dist), copyVendorFiles(dist)]);
listEngineFiles(dist, bundles);
writeNotices(dist, bundles);
if (!fast) {
  declareTypes(dist);
  buildWheel(dist);
}
if (!fast) writeFileSync(buildStamp, sources);

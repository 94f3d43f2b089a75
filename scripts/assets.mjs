#!/usr/bin/env node
/** `tabside-assets DIR`: copies what the library fetches at run time, for applications that bundle the rest. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [target, ...rest] = process.argv.slice(2);
if (!target || target.startsWith('-') || rest.length > 0) {
  console.error('Usage: tabside-assets DIR\nCopies the runtime and the engines to DIR, such as public/tabside.');
  process.exit(2);
}
const dist = fileURLToPath(new URL('../dist', import.meta.url));
const skipped = ['types', 'wheels'].map((name) => join(dist, name));
cpSync(dist, target, { recursive: true, filter: (path) => !skipped.includes(path) && !path.endsWith('.d.ts') });
console.log(`Copied tabside's assets to ${target}. Give their URL to configure({ assetsUrl }).`);

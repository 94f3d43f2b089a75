/** The engines' own files, which worker/vendor/*.json list as { package: [path, ...] }. */
import { readFileSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { filesUnder, readJson, root } from '../shell.mjs';

const folder = join(root, 'worker/vendor');

export const vendored = filesUnder(folder).flatMap((list) =>
  Object.entries(readJson(join(folder, list))).map(([name, paths]) => {
    const { version } = readJson(join(root, 'node_modules', name, 'package.json'));
    return { name, version, paths };
  }),
);

export async function copyVendorFiles(dist) {
  for (const { name, version, paths } of vendored) {
    for (const path of paths) {
      const target = join(dist, 'vendor', `${name}@${version}`, path);
      await cp(join(root, 'node_modules', name, path), target, { recursive: true });
    }
  }
}

/** Writes engines.json, from which `tabside export` knows what to leave out. An engine needs the packages it names. */
export function listEngineFiles(dist, bundles) {
  const engines = {};
  for (const [path, inputs] of bundles) {
    const engine = path.match(/^engines\/(.+)\.js$/)?.[1];
    if (!engine) continue;
    const code = inputs.map((input) => readFileSync(join(root, input), 'utf8')).join('\n');
    const named = vendored.filter(({ name }) => code.includes(`'${name}'`));
    engines[engine] = [path, ...new Set(named.map(({ name, version }) => `vendor/${name}@${version}/`))];
  }
  writeFileSync(join(dist, 'engines.json'), `${JSON.stringify(engines, null, 2)}\n`);
}

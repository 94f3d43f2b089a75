/** The engines' own files, which worker/vendor/*.json list as { package: [path, ...] }. */
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { filesUnder, readJson, root } from '../shell.mjs';

const folder = join(root, 'worker/vendor');

export const vendored = filesUnder(folder).flatMap((list) =>
  Object.entries(readJson(join(folder, list))).map(([name, paths]) => {
    const { version } = readJson(join(root, 'node_modules', name, 'package.json'));
    return { list, name, version, paths };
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

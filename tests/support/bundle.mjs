/** Usage: bundle.mjs OUT [ENTRY]. Without ENTRY, bundles TSX from stdin as if it lay in the project's root. */
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { manifest, root } from '../../scripts/shell.mjs';

const [outfile, entry] = process.argv.slice(2);
const built = (path) => manifest.exports[path.replace('tabside', '.')].default.slice(1);

await build({
  ...(entry
    ? { entryPoints: [entry] }
    : { stdin: { contents: readFileSync(0, 'utf8'), loader: 'tsx', resolveDir: root } }),
  outfile,
  bundle: true,
  format: 'esm',
  target: 'es2022',
  jsx: 'automatic',
  external: ['node:*', 'ws'],
  tsconfigRaw: { compilerOptions: { experimentalDecorators: true, useDefineForClassFields: false } },
  logLevel: 'error',
  plugins: [
    {
      name: 'built-package',
      setup(plugin) {
        // The main module is the page's own. Subpaths are bundled, to reach their frameworks, but not its chunks.
        plugin.onResolve({ filter: /^tabside(\/[\w-]+)?$/ }, ({ path }) =>
          path === 'tabside' ? { path: built(path), external: true } : { path: root + built(path).slice(1) },
        );
        plugin.onResolve({ filter: /^\.\/chunk-\w+\.js$/ }, ({ path, importer }) =>
          importer.startsWith(`${root}dist`) ? { path: `/dist/${path.slice(2)}`, external: true } : undefined,
        );
      },
    },
  ],
});

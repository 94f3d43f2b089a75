/** Bundles js/ and worker/. Entries are found by name, so a new engine or subpath needs no change here. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { aside, filesUnder, manifest, root, runBin } from '../shell.mjs';
import { vendored } from './vendor.mjs';

const sources = ['js', 'worker'].flatMap((folder) => filesUnder(join(root, folder)).map((file) => `${folder}/${file}`));

function entries(pattern, outputName) {
  return sources.flatMap((file) => {
    const match = file.match(pattern);
    return match ? [{ in: file, out: outputName(match[1]) }] : [];
  });
}

const subpaths = Object.keys(manifest.exports).flatMap((key) => key.match(/^\.\/([\w-]+)$/)?.[1] ?? []);
const main = entries(/^js\/index\.ts$/, () => 'tabside');
const page = [...main, ...entries(new RegExp(`^js/(${subpaths.join('|')})\\.tsx?$`), (name) => name)];
const workers = [
  ...entries(/^worker\/python\.ts$/, () => 'worker'),
  ...entries(/^worker\/(host|(?:engines|hosted)\/[^/]+)\.ts$/, (name) => name),
];

/** Bundles see only the versions of the packages in dist/vendor/. */
const versionsOnly = {
  name: 'versions-only',
  setup(plugin) {
    const devDependencies = Object.fromEntries(vendored.map(({ name, version }) => [name, version]));
    const contents = JSON.stringify({ version: manifest.version, devDependencies });
    plugin.onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === join(root, 'package.json') ? { contents, loader: 'json' } : undefined,
    );
  },
};

/** Returns, for each bundle's path in dist/, the source files that went into it. */
export async function bundle(dist) {
  const common = {
    absWorkingDir: root,
    outdir: dist,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    metafile: true,
    logLevel: 'warning',
    plugins: [versionsOnly],
  };
  const results = await Promise.all([
    // Splitting gives the subpaths the very runtime that tabside.js has. Chunks lie beside the assets, as it does.
    // Whitespace stays, because minifying it drops the comments that keep Vite and webpack off our computed imports.
    build({
      ...common,
      entryPoints: page,
      splitting: true,
      chunkNames: 'chunk-[hash]',
      external: Object.keys(manifest.peerDependencies),
      minify: false,
      minifySyntax: true,
      minifyIdentifiers: true,
    }),
    build({
      ...common,
      entryPoints: main.map((entry) => ({ ...entry, out: 'tabside.global' })),
      format: 'iife',
      globalName: 'tabside',
      define: { 'import.meta.url': '__tabsideUrl' },
      banner: { js: '(__tabsideUrl=>{' },
      footer: { js: 'window.tabside=tabside})(document.currentScript?.src||document.baseURI);' },
    }),
    // Pyodide's loader imports the externals under Node alone.
    build({ ...common, entryPoints: workers, external: ['node:*', 'ws'] }),
  ]);
  const outputs = results.flatMap(({ metafile }) => Object.entries(metafile.outputs));
  return new Map(outputs.map(([path, { inputs }]) => [path.replace('dist/', ''), Object.keys(inputs)]));
}

export function declareTypes(dist) {
  runBin('typescript', 'tsc', ['--project', 'tsconfig.types.json'], aside);
  for (const entry of page) {
    writeFileSync(join(dist, `${entry.out}.d.ts`), `export * from './types/${entry.in.replace(/\.tsx?$/, '.js')}';\n`);
  }
}

/** Writes dist/NOTICES.txt: our licence, and that of everything that dist/ holds. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, readJson, root } from '../shell.mjs';
import { base } from './python.mjs';
import { vendored } from './vendor.mjs';

/** Projects that are compiled into a package's files, which its own manifest does not tell. */
const COMPILED_IN = {
  pyodide: [
    'CPython and the libraries that it includes (PSF-2.0 and others): https://docs.python.org/3/license.html',
    'Emscripten (MIT): https://github.com/emscripten-core/emscripten',
  ],
  '@wllama/wllama': ['llama.cpp (MIT): https://github.com/ggml-org/llama.cpp'],
  '@wllama/wllama-compat': ['llama.cpp (MIT): https://github.com/ggml-org/llama.cpp'],
  '@mlc-ai/web-llm': [
    'Apache TVM (Apache-2.0): https://github.com/apache/tvm',
    'XGrammar (Apache-2.0): https://github.com/mlc-ai/xgrammar',
    'tokenizers-cpp (Apache-2.0): https://github.com/mlc-ai/tokenizers-cpp',
    'loglevel (MIT): https://github.com/pimterry/loglevel',
  ],
  'onnxruntime-web': [
    'The libraries listed in https://github.com/microsoft/onnxruntime/blob/main/ThirdPartyNotices.txt',
  ],
};

const section = (title, ...parts) => [`${'='.repeat(80)}\n${title}`, ...parts].join('\n\n');

function packageSection(name) {
  const folder = join(root, 'node_modules', name);
  const { version, license, repository } = readJson(join(folder, 'package.json'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return section(
    `${name} ${version} (${license})\nSource: ${repository?.url ?? repository ?? `the npm package ${name}`}`,
    ...(COMPILED_IN[name] ?? []).map((project) => `Includes ${project}`),
    ...(texts.length > 0 ? texts : [`Licence text: https://spdx.org/licenses/${license}.html`]),
  );
}

export function writeNotices(dist, bundles) {
  const bundled = [...bundles.values()]
    .flat()
    .flatMap((path) => path.match(/node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []);
  const packages = [...new Set(['pyodide', ...bundled, ...vendored.map(({ name }) => name)])].sort();
  const licences = join(base, 'licences');
  const sections = [
    section('tabside', readFileSync(join(root, 'LICENSE'), 'utf8').trim()),
    ...packages.map(packageSection),
    ...filesUnder(licences).map((file) =>
      section(`${file.split('.dist-info')[0]} (Python)`, readFileSync(join(licences, file), 'utf8').trim()),
    ),
  ];
  writeFileSync(join(dist, 'NOTICES.txt'), `${sections.join('\n\n')}\n`);
}

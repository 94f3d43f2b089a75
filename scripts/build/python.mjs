/** Makes dist/pyodide/: the interpreter, and a library of bytecode that the same interpreter compiles. */
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { loadPyodide, version } from 'pyodide';
import { aside, digest, filesUnder, readJson, root, run, systemPython, venvPython } from '../shell.mjs';

const stock = join(root, 'node_modules/pyodide');
const pins = join(root, 'scripts/pyodide-wheels.txt');
/** What only the command, or a user's own Pyodide, runs. */
const NOT_IN_WORKER = /^tabside\/(cli\/|_api\/|sync\.py|testing\.py)|__pycache__/;
const compiler = readFileSync(join(root, 'scripts/build/bytecode.py'), 'utf8');

/** Holds the wheels, their licences, and everything but tabside as bytecode. */
export const base = join(root, 'node_modules/.cache/tabside', digest(version, readFileSync(pins), compiler));

/** Fills a folder unless it exists. It appears whole or not at all, also when two builds race. */
async function once(folder, fill) {
  if (existsSync(folder)) return;
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  await fill(draft);
  if (existsSync(folder)) rmSync(draft, { recursive: true });
  else renameSync(draft, folder);
}

async function compile(call, mounts, options) {
  // Column numbers are a fifth of the bytecode, and of no use without the source.
  const pyodide = await loadPyodide({ ...options, env: { PYTHONNODEBUGRANGES: '1' } });
  for (const [path, folder] of Object.entries(mounts)) pyodide.mountNodeFS(path, folder);
  pyodide.runPython(`${compiler}\n${call}`);
}

async function compileBase(out) {
  console.error("Compiling Python's library, once...");
  const { abi_version, python } = readJson(join(stock, 'pyodide-lock.json')).info;
  const target = ['--python-version', python, '--implementation=cp', `--platform=pyemscripten_${abi_version}_wasm32`];
  const exact = ['--only-binary=:all:', '--no-deps', '--ignore-requires-python', '--require-hashes', '-r', pins];
  const pip = ['-m', 'pip', 'download', '--quiet', '--disable-pip-version-check', '--dest', join(out, 'wheels')];
  run(existsSync(venvPython) ? venvPython : systemPython, [...pip, ...target, ...exact], aside);
  await compile('compile_base(Path("/out"))', { '/out': out });
}

export async function buildPython(dist) {
  await once(base, compileBase);
  const source = join(root, 'py');
  const files = filesUnder(source).filter((file) => file.startsWith('tabside/') && !NOT_IN_WORKER.test(file));
  const libraries = join(root, '.cache/library');
  const library = join(libraries, digest(base, ...files.flatMap((file) => [file, readFileSync(join(source, file))])));
  if (!existsSync(library)) rmSync(libraries, { recursive: true, force: true });
  await once(library, (out) =>
    compile(
      `compile_library(Path("/base"), Path("/source"), ${JSON.stringify(files)}, Path("/out"))`,
      { '/base': base, '/source': source, '/out': out },
      { stdLibURL: join(base, 'all.zip') },
    ),
  );
  const parts = {
    'pyodide.asm.mjs': stock,
    'pyodide.asm.wasm': stock,
    'rpds.wasm': base,
  };
  for (const [name, folder] of Object.entries(parts)) cpSync(join(folder, name), join(dist, 'pyodide', name));
  // Gzipped whole, so that the browser inflates it and Python need not. A server would unpack a name in .gz itself.
  writeFileSync(join(dist, 'pyodide/library.bin'), gzipSync(readFileSync(join(library, 'python_stdlib.zip'))));
}

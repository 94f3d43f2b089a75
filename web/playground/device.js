/** What this device offers, and what tabside would make of it. */
import { detectCapabilities } from 'tabside';
import { $, h, shortName, size } from './dom.js';

const ENGINES = { chrome: 'Chrome', webllm: 'WebLLM', wllama: 'wllama', transformers: 'Transformers.js' };
const BACKENDS = { wasm: 'WebAssembly', webgpu: 'WebGPU' };
const CHROME = {
  missing: 'Not in this browser',
  available: 'Ready',
  downloadable: 'Needs a download',
  downloading: 'Downloading',
  unavailable: 'No model for this device',
  unknown: 'Did not answer',
};

export const route = ({ engine, backend }) =>
  [ENGINES[engine] ?? engine, BACKENDS[backend]].filter(Boolean).join(' on ');

export async function showDevice() {
  const { chrome, gpu, threads, cores, memoryGb, freeStorageBytes } = await detectCapabilities();
  const facts = {
    Processor: `${cores} cores, ${threads ? 'threads on' : 'no threads: the page is not cross-origin isolated'}`,
    WebGPU: !gpu ? 'None' : gpu.software ? 'Emulated, so not used' : `${gpu.name}${gpu.shaderF16 ? ', f16' : ''}`,
    'Prompt API': CHROME[chrome],
    Memory: memoryGb ? `About ${memoryGb} GB` : 'Not told',
    Storage: freeStorageBytes === null ? 'None' : `${size(freeStorageBytes)} free`,
  };
  $('device').replaceChildren(
    ...Object.entries(facts).flatMap(([name, fact]) => [h('dt', {}, name), h('dd', {}, fact)]),
  );
}

export function showVerdicts(verdicts) {
  const chosen = verdicts.find(({ reason }) => !reason);
  const row = (verdict) => {
    const why = verdict.reason ?? (verdict === chosen ? 'the best that runs here' : 'runs here too');
    if (verdict.engine === 'chrome') return h('li', {}, 'Prompt API', h('small', {}, why));
    return h('li', {}, shortName(verdict.model), h('small', {}, `${route(verdict)}: ${why}`));
  };
  $('chosen').replaceChildren(chosen ? row(chosen) : h('li', {}, 'Nothing runs here.'));
  $('others').replaceChildren(...verdicts.filter((verdict) => verdict !== chosen).map(row));
}

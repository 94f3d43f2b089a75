/** What this device offers, and what tabside would make of it. */
import { detectCapabilities } from 'tabside';
import { $, h, shortName, size } from './dom.js';

const ENGINES = { chrome: 'Chrome', webllm: 'WebLLM', wllama: 'wllama', transformers: 'Transformers.js' };
const BACKENDS = { wasm: 'WebAssembly', webgpu: 'WebGPU' };
const CHROME = { missing: 'Not in this browser', available: 'Ready', downloadable: 'Needs a download' };

export const route = ({ engine, backend }) =>
  [ENGINES[engine] ?? engine, BACKENDS[backend]].filter(Boolean).join(' on ');

export async function showDevice() {
  const { chrome, gpu, threads, cores, memoryGb, freeStorageBytes } = await detectCapabilities();
  const facts = {
    Processor: `${cores} cores, ${threads ? 'threads on' : 'no threads: the page is not cross-origin isolated'}`,
    WebGPU: !gpu ? 'None' : gpu.software ? 'Emulated, so not used' : `${gpu.name}${gpu.shaderF16 ? ', f16' : ''}`,
    'Prompt API': CHROME[chrome] ?? chrome,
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
    const name = verdict.engine === 'chrome' ? "Chrome's built-in model" : shortName(verdict.model);
    return h(
      'li',
      { className: verdict === chosen ? 'chosen' : '' },
      name,
      h('small', {}, `${route(verdict)}: ${why}`),
    );
  };
  $('verdicts').replaceChildren(...verdicts.map(row));
}

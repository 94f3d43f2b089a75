/** wllama's script and WebAssembly, from our own host. They are fetched while the model is. */
import type * as Library from '@wllama/wllama/esm/index.js';
import { importLibrary, notLoaded } from '../shared/library.ts';
import { vendorFile } from '../vendor.ts';

/** `onInfo` and `onError` get llama.cpp's log. `onError` also gets the Event if wllama's worker fails. */
export type CreateWllama = (onInfo: (entry: unknown) => void, onError: (entry: unknown) => void) => Library.Wllama;

export async function loadRuntime(vendorUrl: string): Promise<CreateWllama> {
  const script = vendorFile(vendorUrl, '@wllama/wllama', 'esm/index.min.js');
  const library = await importLibrary<typeof Library>(script);
  const wasm = vendorFile(vendorUrl, '@wllama/wllama', 'esm/wasm/wllama.wasm');
  const compatWasm = vendorFile(vendorUrl, '@wllama/wllama-compat', 'wasm/wllama.wasm');
  const quiet = () => {};
  const create: CreateWllama = (debug, error) => {
    // wllama's own cache is never used, and its default throws where there is no storage.
    const cacheManager = {} as Library.CacheManager;
    const wllama = new library.Wllama(
      { default: wasm },
      { logger: { debug, log: quiet, warn: quiet, error }, cacheManager },
    );
    wllama.setCompat({ worker: vendorFile(vendorUrl, '@wllama/wllama-compat', 'wasm/wllama.js'), wasm: compatWasm });
    return wllama;
  };
  const needed = create(quiet, quiet).getWorkerResources().wasmPath;
  await prefetch(needed).catch(notLoaded(needed));
  return create;
}

/** wllama fetches this only once it has the model, and cannot report a failure. It finds it in the HTTP cache. */
async function prefetch(url: string): Promise<void> {
  const response = await fetch(url);
  const blob = await response.blob();
  if ((await blob.slice(0, 4).text()) !== '\0asm')
    throw new Error(`The answer (${response.status}) is not WebAssembly.`);
}

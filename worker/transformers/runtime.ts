/** Picks the backend and starts Transformers.js with nothing that reaches for a CDN or a cache of its own. */
import type * as Transformers from '@huggingface/transformers';
import type { LoadSpec } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { vendorFile } from '../vendor.ts';

export type Library = typeof Transformers;

export interface Runtime {
  library: Library;
  backend: 'webgpu' | 'wasm';
  /** Whether half-precision weights can run. */
  hasFloat16: boolean;
  threads: number;
}

/** Beyond this, threads spend more time waiting for memory and each other than they save. */
const MAX_DEFAULT_THREADS = 4;

export async function startRuntime(spec: LoadSpec): Promise<Runtime> {
  const url = vendorFile(spec.vendorUrl, '@huggingface/transformers', 'dist/transformers.min.js');
  const [adapter, library] = await Promise.all([
    chooseAdapter(spec.backend ?? 'auto'),
    import(url).catch((cause: unknown) => {
      throw new TabsideError('DOWNLOAD_FAILED', `${url} could not be loaded.`, { cause, details: { url } });
    }) as Promise<Library>,
  ]);
  const threads = crossOriginIsolated
    ? (spec.numThreads ?? Math.min(navigator.hardwareConcurrency, MAX_DEFAULT_THREADS))
    : 1;
  // Only WebGPU needs the build that can suspend, which is twice the size and slower on the CPU.
  const build = vendorFile(
    spec.vendorUrl,
    'onnxruntime-web',
    `dist/ort-wasm-simd-threaded${adapter ? '.asyncify' : ''}`,
  );
  Object.assign(library.env, { allowLocalModels: false, useBrowserCache: false, useWasmCache: false });
  Object.assign(library.env.backends.onnx.wasm as object, {
    numThreads: threads,
    wasmPaths: { mjs: `${build}.mjs`, wasm: `${build}.wasm` },
  });
  return {
    library,
    backend: adapter ? 'webgpu' : 'wasm',
    hasFloat16: adapter?.features.has('shader-f16') ?? true,
    threads,
  };
}

async function chooseAdapter(backend: NonNullable<LoadSpec['backend']>): Promise<GPUAdapter | null> {
  if (backend === 'wasm') return null;
  const adapter = (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' })) ?? null;
  // A GPU emulated in software is far slower than WebAssembly.
  if (backend === 'auto') return adapter?.info.isFallbackAdapter ? null : adapter;
  if (adapter) return adapter;
  throw new TabsideError(
    'PLATFORM_UNSUPPORTED',
    "This browser offers no WebGPU adapter. Use the backend 'wasm' or 'auto'.",
  );
}

/** How llama.cpp is set up for one model on this device. */
import type { LoadModelParams } from '@wllama/wllama/esm/index.js';
import type { LoadSpec } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { chooseContextSize } from '../shared/context-size.ts';
import { probeGpu } from '../shared/device.ts';
import type { Header } from './gguf.ts';

const MAX_F32_CACHE_BYTES = 256 * 2 ** 20;

export async function usesGpu({ backend = 'auto' }: LoadSpec): Promise<boolean> {
  const gpu = backend === 'wasm' ? null : await probeGpu();
  // Without stack switching, wllama reaches the GPU only through a build that it refuses on Firefox.
  const usable = gpu?.shaderF16 && ('Suspending' in WebAssembly || !navigator.userAgent.includes('Firefox/'));
  if (backend !== 'webgpu') return Boolean(usable && !gpu.software);
  if (usable) return true;
  throw new TabsideError(
    'PLATFORM_UNSUPPORTED',
    "wllama needs a WebGPU adapter with shader-f16. Use the backend 'auto'.",
  );
}

export function loadParams(spec: LoadSpec, header: Header, blobs: Blob[], onGpu: boolean): LoadModelParams {
  const contextSize = chooseContextSize(spec.contextSize, header.trainedContext);
  const bytes = blobs.reduce((sum, blob) => sum + blob.size, 0);
  // Logical cores beyond the physical ones only wait at barriers, but a small machine has none to spare.
  const cores = navigator.hardwareConcurrency;
  const threads = crossOriginIsolated ? (spec.numThreads ?? Math.min(cores, Math.max(2, cores >> 1), 8)) : 1;
  // A cancel is noticed between batches, so a batch is about a second of work. An image must fit in one.
  const cpuBatch = Math.min(128, Math.max(4, 2 ** Math.floor(Math.log2((threads * 3.5e9) / bytes))));
  const batch = spec.settings?.mmproj ? 1024 : onGpu ? 256 : cpuBatch;
  // WebAssembly has no half-precision arithmetic, so a cache in f32 is faster wherever it is affordable.
  const cache = contextSize * header.valuesPerToken * 4 <= MAX_F32_CACHE_BYTES ? 'f32' : 'f16';
  return {
    n_ctx: contextSize,
    n_threads: threads,
    n_batch: batch,
    n_ubatch: batch,
    // One slot: what is reused is the prefix shared with an earlier prompt, and nothing is ever shifted out.
    n_parallel: 1,
    ctx_shift: false,
    cache_idle_slots: false,
    warmup: false,
    // Never used, but llama.cpp refuses to start if it cannot analyse the model's own.
    chat_template: 'chatml',
    ...(!onGpu && {
      n_gpu_layers: 0,
      mmproj_offload: false,
      flash_attn: false,
      cache_type_k: cache,
      cache_type_v: cache,
    }),
  };
}

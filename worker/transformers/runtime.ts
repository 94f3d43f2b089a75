/** Picks the backend and starts Transformers.js with nothing that reaches for a CDN or a cache of its own. */
import type * as Transformers from '@huggingface/transformers';
import type { LoadSpec } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { probeGpu } from '../shared/device.ts';
import { importLibrary } from '../shared/library.ts';
import { vendorFile } from '../vendor.ts';

export type Library = typeof Transformers;

export interface Runtime {
  library: Library;
  backend: 'webgpu' | 'wasm';
  device: GPUDevice | null;
  /** Whether half-precision weights can run. */
  hasFloat16: boolean;
  threads: number;
}

/** Beyond this, threads spend more time waiting for memory and each other than they save. */
const MAX_DEFAULT_THREADS = 4;
/** No browser's GPU has more, and a driver that commits memory lazily would grant any amount. */
const MAX_GPU_MEMORY_MB = 65_536;

export async function startRuntime(spec: LoadSpec): Promise<Runtime> {
  const url = vendorFile(spec.vendorUrl, '@huggingface/transformers', 'dist/transformers.min.js');
  const [adapter, library] = await Promise.all([chooseAdapter(spec), importLibrary<Library>(url)]);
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
    device: adapter && (await openDevice(adapter)),
    backend: adapter ? 'webgpu' : 'wasm',
    hasFloat16: adapter?.features.has('shader-f16') ?? true,
    threads,
  };
}

async function chooseAdapter({ backend = 'auto', dtype }: LoadSpec): Promise<GPUAdapter | null> {
  if (backend === 'wasm') return null;
  const gpu = await probeGpu();
  if (backend === 'auto' && (!gpu || gpu.software || (dtype?.endsWith('16') && !gpu.shaderF16))) return null;
  const adapter = gpu && (await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' }));
  if (adapter || backend === 'auto') return adapter;
  throw new TabsideError(
    'PLATFORM_UNSUPPORTED',
    "This browser offers no WebGPU adapter. Use the backend 'wasm' or 'auto'.",
  );
}

async function openDevice(adapter: GPUAdapter): Promise<GPUDevice> {
  // ONNX Runtime's attention shuffles values among eight lanes, and computes nonsense where a subgroup has fewer.
  const hasWideSubgroups = (adapter.info.subgroupMinSize ?? 0) >= 8;
  const features = [...adapter.features].filter((feature) => hasWideSubgroups || !feature.includes('subgroup'));
  const requiredLimits: Record<string, number> = {};
  for (const name in adapter.limits) requiredLimits[name] = adapter.limits[name as 'maxBufferSize'];
  const device = await adapter.requestDevice({ requiredFeatures: features as GPUFeatureName[], requiredLimits });
  // An uncaught error ends this worker, and with it every waiting call.
  void device.lost.then(({ message }) => reportError(new Error(`The GPU device was lost: ${message}`)));
  return device;
}

/** WebGPU does not say how much memory there is, so the only check is to ask for it. */
export async function requireGpuMemory(device: GPUDevice | null, megabytes: number): Promise<void> {
  const PIECE_MB = 64;
  const buffers: GPUBuffer[] = [];
  while (device && megabytes <= MAX_GPU_MEMORY_MB && buffers.length * PIECE_MB < megabytes) {
    device.pushErrorScope('out-of-memory');
    const buffer = device.createBuffer({ size: PIECE_MB * 2 ** 20, usage: GPUBufferUsage.STORAGE });
    if (await device.popErrorScope()) break;
    buffers.push(buffer);
  }
  for (const buffer of buffers) buffer.destroy();
  if (buffers.length * PIECE_MB >= megabytes) return;
  const problem = device ? 'this GPU cannot provide' : 'there is no usable GPU to provide';
  throw new TabsideError('PLATFORM_UNSUPPORTED', `minGpuMemoryMb asks for ${megabytes} MB, which ${problem}.`);
}

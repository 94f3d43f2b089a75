/** What this browser and device offer. Facts only: py/tabside/_sources/ decides what follows from them. */

export interface Gpu {
  /** The vendor and architecture, as far as the browser tells. */
  name: string;
  /** Emulated on the CPU, and far slower than WebAssembly. */
  software: boolean;
  shaderF16: boolean;
  /** The largest buffer that a shader can read. */
  maxBufferBytes: number;
}

export interface Capabilities {
  /** The state of Chrome's built-in model. `missing`: this browser or thread has no Prompt API. */
  chrome: 'available' | 'downloadable' | 'downloading' | 'unavailable' | 'unknown' | 'missing';
  gpu: Gpu | null;
  /** Whether the page is cross-origin isolated, which threads need. */
  threads: boolean;
  cores: number;
  /** Rounded by the browser. Null where it does not tell. */
  memoryGb: number | null;
  mobile: boolean;
  /** Room for cached models. Null where there is no storage. */
  freeStorageBytes: number | null;
}

const CHROME_TIMEOUT_MS = 2000;

export async function probeGpu(): Promise<Gpu | null> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' }).catch(() => null);
  if (!adapter) return null;
  const { info, limits, features } = adapter;
  const name = `${info.vendor} ${info.architecture}`.trim();
  return {
    name,
    software: info.isFallbackAdapter || /swiftshader|llvmpipe|warp/i.test(`${name} ${info.description}`),
    shaderF16: features.has('shader-f16'),
    maxBufferBytes: Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize),
  };
}

/** Downloads nothing and starts no Python. */
export async function detectCapabilities(): Promise<Capabilities> {
  const [chrome, gpu, storage] = await Promise.all([
    probeChrome(),
    probeGpu(),
    navigator.storage?.estimate().catch(() => null),
  ]);
  return {
    chrome,
    gpu,
    threads: globalThis.crossOriginIsolated === true,
    cores: navigator.hardwareConcurrency,
    memoryGb: (navigator as { deviceMemory?: number }).deviceMemory ?? null,
    mobile: /Mobi|Android/.test(navigator.userAgent),
    freeStorageBytes: storage?.quota === undefined ? null : Math.max(0, storage.quota - (storage.usage ?? 0)),
  };
}

async function probeChrome(): Promise<Capabilities['chrome']> {
  const api = (globalThis as { LanguageModel?: { availability(options: object): Promise<Capabilities['chrome']> } })
    .LanguageModel;
  if (!api) return 'missing';
  const late = new Promise<'unknown'>((resolve) => setTimeout(resolve, CHROME_TIMEOUT_MS, 'unknown'));
  const answer = api.availability({ expectedOutputs: [{ type: 'text', languages: ['en'] }] });
  return Promise.race([answer, late]).catch(() => 'unknown');
}

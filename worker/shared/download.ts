/** Model files for every engine: fetched once, checked, and kept on disk rather than in memory. */
import { createSHA256 } from 'hash-wasm';
import type { LoadContext } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { downloadFailed, Restart, Transfer } from './download-transfer.ts';
import { MODEL_HEADER, openStore, SHA256_HEADER } from './store.ts';

export interface RemoteFile {
  url: string;
  sha256?: string | undefined;
  /** The exact size, where a manifest gives it. */
  size?: number | undefined;
}

export interface DownloadOptions extends Omit<RemoteFile, 'url'> {
  signal: AbortSignal;
  onBytes?: ((loaded: number, total: number | null) => void) | undefined;
  /** The model that `listCachedModels` shows the file under. The default is the file's own URL. */
  model?: string | undefined;
  /** For a small file that may change: ask the server first, and use the stored copy only if it is unreachable. */
  fresh?: boolean | undefined;
  /** Make no request: fail, with `details.notStored`, unless the file is stored. */
  storedOnly?: boolean | undefined;
}

const PROGRESS_INTERVAL_MS = 50;

/**
 * Rejects with DOWNLOAD_FAILED (`details.status` is the HTTP status, if that was the cause), HASH_MISMATCH,
 * STORAGE_FULL or the signal's reason. Where storage is full or absent, the file is returned without being kept.
 */
export async function download(url: string, options: DownloadOptions): Promise<Blob> {
  const checked = { ...options, sha256: options.sha256?.toLowerCase() };
  const store = /^https?:/.test(url) ? await openStore() : null;
  // A second tab waits for the first and then finds the file stored.
  const blob = await (store
    ? navigator.locks.request(`tabside-download ${url}`, { signal: options.signal }, () =>
        storedOrFetched(url, checked, store),
      )
    : fetchFile(url, checked, null));
  options.onBytes?.(blob.size, blob.size);
  return blob;
}

/** Downloads one model's files side by side, as one progress bar. The first failure stops the rest. */
export async function downloadAll(files: RemoteFile[], model: string, context: LoadContext): Promise<Blob[]> {
  const failed = new AbortController();
  const signal = AbortSignal.any([context.signal, failed.signal]);
  const states = files.map((file) => ({ file, loaded: 0, total: file.size ?? null }));
  let reportedAt = Number.NEGATIVE_INFINITY;
  const fetchOne = (state: (typeof states)[number]) => {
    const onBytes = (loaded: number, total: number | null) => {
      const isNews = total !== state.total || loaded === total;
      // The bar waits, rather than going back, while a file starts again.
      Object.assign(state, {
        loaded: Math.min(Math.max(state.loaded, loaded), total ?? Number.POSITIVE_INFINITY),
        total,
      });
      if (!isNews && performance.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
      reportedAt = performance.now();
      const loadedBytes = states.reduce((sum, each) => sum + each.loaded, 0);
      const totalBytes = states.reduce((sum, each) => sum + (each.total ?? Number.NaN), 0) || null;
      context.emit({
        phase: 'fetch',
        file: state.file.url,
        loadedBytes,
        totalBytes,
        fraction: totalBytes && loadedBytes / totalBytes,
      });
    };
    return download(state.file.url, { ...state.file, model, signal, onBytes, storedOnly: context.storedOnly });
  };
  try {
    return await Promise.all(states.map(fetchOne));
  } finally {
    failed.abort();
  }
}

/** Throws HASH_MISMATCH unless a local file has this hash. */
export async function verify(blob: Blob, name: string, sha256: string, signal: AbortSignal): Promise<void> {
  const actual = await hashOf(blob, signal);
  if (actual !== sha256.toLowerCase()) throw hashMismatch(name, sha256, actual);
}

async function storedOrFetched(url: string, options: DownloadOptions, store: Cache): Promise<Blob> {
  const stored = await readStored(url, options, store);
  if (!stored) return fetchFile(url, options, store);
  if (!options.fresh) return stored;
  // Writing the new copy may invalidate the blob of the old one.
  const fallback = new Blob([await stored.arrayBuffer()]);
  return fetchFile(url, options, store, false).catch((error) => {
    options.signal.throwIfAborted();
    if (!options.sha256 && [404, 410].includes(error.details?.status)) throw error;
    return fallback;
  });
}

/** A stored file that is unreadable or not the one asked for is passed over, and replaced if a good one arrives. */
async function readStored(url: string, { sha256, size, signal }: DownloadOptions, store: Cache): Promise<Blob | null> {
  try {
    const response = await store.match(url);
    if (!response) return null;
    const blob = await response.blob();
    if (size !== undefined && blob.size !== size) return null;
    return !sha256 || sha256 === (response.headers.get(SHA256_HEADER) ?? (await hashOf(blob, signal))) ? blob : null;
  } catch {
    signal.throwIfAborted();
    return null;
  }
}

async function fetchFile(url: string, options: DownloadOptions, store: Cache | null, retry = true): Promise<Blob> {
  if (options.storedOnly) {
    throw new TabsideError('DOWNLOAD_FAILED', `${url} is not stored.`, { details: { url, notStored: true } });
  }
  const transfer = new Transfer(url, options.signal, retry);
  const headers = {
    [MODEL_HEADER]: encodeURIComponent(options.model ?? url),
    ...(options.sha256 && { [SHA256_HEADER]: options.sha256 }),
  };
  for (let target = store; ; ) {
    const chunks = checkedChunks(url, transfer, options);
    // Browsers replace a stream's error with one of their own, so ours is kept here.
    let failure: unknown;
    const next = () =>
      chunks.next().catch((error) => {
        failure = error;
        throw error;
      });
    try {
      await next();
      if (target && !(await hasRoom(options.size ?? transfer.total ?? 0))) target = null;
      const body = new ReadableStream({
        async pull(controller) {
          let step = await next();
          while (step.value?.length === 0) step = await next();
          if (step.done) controller.close();
          else controller.enqueue(step.value);
        },
      });
      const response = new Response(body, { headers });
      if (!target) return await response.blob();
      await target.put(url, response);
      const blob = await (await target.match(url))?.blob();
      if (blob) return blob;
    } catch (cause) {
      options.signal.throwIfAborted();
      if (failure instanceof Restart) continue;
      if (failure) throw failure;
      if (!target) {
        const message = `There is no room for ${url}, on disk or in memory. Delete cached models or choose a smaller one.`;
        throw new TabsideError('STORAGE_FULL', message, { cause, details: { url } });
      }
    } finally {
      void chunks.return();
    }
    target = null;
  }
}

/** Throws before it ends if the bytes are not the file, so that nothing wrong is ever stored. */
async function* checkedChunks(url: string, transfer: Transfer, { sha256, size, onBytes }: DownloadOptions) {
  const hash = sha256 ? await createSHA256() : null;
  let loaded = 0;
  for await (const chunk of transfer.read()) {
    if (!loaded) refusePlaceholder(url, chunk);
    loaded += chunk.length;
    if (size !== undefined && loaded > size) throw downloadFailed(url, `it is larger than the ${size} bytes expected.`);
    hash?.update(chunk);
    onBytes?.(loaded, size ?? transfer.total);
    yield chunk;
  }
  if (!loaded) throw downloadFailed(url, 'the file is empty.');
  if (size !== undefined && loaded < size) throw downloadFailed(url, `only ${loaded} of its ${size} bytes arrived.`);
  const actual = hash?.digest();
  if (sha256 && actual && actual !== sha256) throw hashMismatch(url, sha256, actual);
}

/** Servers answer 200 with an app's index page, or with the stub of a file kept in Git LFS. */
function refusePlaceholder(url: string, start: Uint8Array): void {
  const text = new TextDecoder().decode(start.subarray(0, 512));
  if (/^\s*<(!doctype html|!--|html|head|body|meta|script|title)/i.test(text)) {
    const message = `Could not download ${url}: the server sent a web page instead of the file. Check the address.`;
    throw new TabsideError('DOWNLOAD_FAILED', message, { details: { url, html: true } });
  }
  if (text.startsWith('version https://git-lfs'))
    throw downloadFailed(url, 'the server sent a Git LFS pointer instead of the file.');
}

async function hasRoom(bytes: number): Promise<boolean> {
  const { quota = Number.POSITIVE_INFINITY, usage = 0 } = await navigator.storage.estimate();
  return bytes <= quota - usage;
}

async function hashOf(blob: Blob, signal: AbortSignal): Promise<string> {
  const hash = await createSHA256();
  await blob.stream().pipeTo(new WritableStream({ write: (chunk) => void hash.update(chunk) }), { signal });
  return hash.digest();
}

function hashMismatch(url: string, expected: string, actual: string): TabsideError {
  const message = `${url} has the SHA-256 ${actual}, not ${expected}. It is damaged or is another file.`;
  return new TabsideError('HASH_MISMATCH', message, { details: { url, expected, actual } });
}

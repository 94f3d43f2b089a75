/**
 * Where downloaded files are kept: Cache Storage, whose writes stream to disk and are all or nothing.
 *
 * The name and the headers are a format that later versions must keep reading (docs/models.md).
 */
export const STORE_NAME = 'tabside-models-v1';
/** The model that a file belongs to, percent-encoded. */
export const MODEL_HEADER = 'tabside-model';
/** Present only if the file was checked against this hash as it was written. */
export const SHA256_HEADER = 'tabside-sha256';

/** Null where there is no storage: an insecure or sandboxed page, or a browser that blocks it. */
export async function openStore(): Promise<Cache | null> {
  try {
    return await caches.open(STORE_NAME);
  } catch {
    return null;
  }
}

/** Forgets files that arrived whole and turned out not to be a model, so that the next load fetches again. */
export async function evict(urls: string[]): Promise<void> {
  const store = await openStore();
  await Promise.all(urls.map((url) => store?.delete(url)));
}

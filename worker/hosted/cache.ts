/** The model cache, for Python. */
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { download } from '../shared/download.ts';
import { isTransient } from '../shared/download-transfer.ts';
import { MODEL_HEADER, openStore } from '../shared/store.ts';
import { deleteCachedModel, listCachedModels } from '../shared/store-models.ts';

interface ManifestRequest {
  url: string;
  model: string;
  sha256: string | null;
}

const MAX_MANIFEST_BYTES = 2 ** 20;

/** The text of a folder's manifest, or '' if it has none. Either answer is kept for when the server is gone. */
async function manifest({ url, model, sha256 }: ManifestRequest, { signal }: Context): Promise<string> {
  const onBytes = (loaded: number) => {
    if (loaded > MAX_MANIFEST_BYTES) throw new TabsideError('LIMIT_EXCEEDED', `${url} is too large to be a manifest.`);
  };
  try {
    return await (await download(url, { model, sha256: sha256 ?? undefined, signal, onBytes, fresh: true })).text();
  } catch (error) {
    if (sha256 || !(error instanceof TabsideError) || error.code !== 'DOWNLOAD_FAILED') throw error;
    // A missing file shows as 404, 403, an index page or, without CORS headers, as no answer at all.
    if (isTransient(Number(error.details.status))) throw error;
    const note = new Response('', { headers: { [MODEL_HEADER]: encodeURIComponent(model) } });
    await (await openStore())?.put(url, note).catch(() => {});
    return '';
  }
}

export const methods = { manifest, list: listCachedModels, delete: deleteCachedModel };

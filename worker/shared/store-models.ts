/** The cached files, seen as models: ours, and those that WebLLM keeps for itself. */
import { MODEL_HEADER, STORE_NAME } from './store.ts';

export interface CachedModel {
  /** The name or URL that it was loaded by. WebLLM's files are listed by their folder. */
  model: string;
  bytes: number;
  /** URLs. */
  files: string[];
}

const CACHE_NAMES = [STORE_NAME, 'webllm/model', 'webllm/config', 'webllm/wasm'];

/** Empty where there is no storage. */
export async function listCachedModels(): Promise<CachedModel[]> {
  const models = new Map<string, CachedModel>();
  for (const { model, url, cache } of await entries()) {
    const size = (await (await cache.match(url))?.blob())?.size;
    // An empty entry only notes that a file does not exist.
    if (!size) continue;
    const { bytes, files } = models.get(model) ?? { bytes: 0, files: [] };
    models.set(model, { model, bytes: bytes + size, files: [...files, url] });
  }
  return [...models.values()];
}

/** Takes an item of `listCachedModels`, its `model`, or the URL of one of its files. False if there was none. */
export async function deleteCachedModel(model: string | CachedModel): Promise<boolean> {
  const given = typeof model === 'string' ? model : model.model;
  const url = URL.canParse(given, location.href)
    ? new URL(given, globalThis.document?.baseURI ?? location.href).href
    : given;
  const all = await entries();
  const names = (entry: (typeof all)[number]) =>
    entry.model.toLowerCase() === given.toLowerCase() || [url, `${url}/`].includes(entry.model) || entry.url === url;
  const doomed = new Set(all.filter(names).map((entry) => entry.model));
  await Promise.all(all.filter((entry) => doomed.has(entry.model)).map((entry) => entry.cache.delete(entry.url)));
  return doomed.size > 0;
}

async function entries(): Promise<{ model: string; url: string; cache: Cache }[]> {
  const present = await (async () => caches.keys())().catch(() => []);
  const found = [];
  for (const name of present.filter((each) => CACHE_NAMES.includes(each))) {
    const cache = await caches.open(name);
    for (const { url } of await cache.keys()) {
      const label = name === STORE_NAME && (await cache.match(url))?.headers.get(MODEL_HEADER);
      // WebLLM's own libraries lie apart from the weights and are shared between models, so each is its own item.
      found.push({
        model: label ? decodeURIComponent(label) : url.replace(/(?<=\/)(resolve\/.*|model\.wasm)$/, ''),
        url,
        cache,
      });
    }
  }
  return found;
}

import { listCachedModels } from '../cache.ts';
import type { listModels, ModelListing } from '../capabilities.ts';

export type ListModels = typeof listModels;

/** Only saves starting Python for what cannot be in the catalogue. */
const ADDRESS = /^\.*\/|:|\.gguf/i;

/**
 * The bytes that loading would download: 0 if the model is on this device, and null if that is not known.
 * Nothing is asked of the model's host, which hears of the user only after consent.
 */
export async function downloadSize(source: string, list: () => Promise<ModelListing>): Promise<number | null> {
  let name = source;
  let bytes: number | null = null;
  if (!ADDRESS.test(source)) {
    const { automatic, catalogue } = await list();
    const ways =
      source === 'auto'
        ? automatic
        : catalogue.filter(({ model }) => same(model, source) || same(model.split('/')[1], source));
    const way = ways.find(({ reason }) => !reason);
    if (way?.engine === 'chrome') return 0;
    name = way?.model ?? name;
    bytes = way?.downloadBytes ?? null;
  }
  const url = new URL(name, document.baseURI).href;
  const cached = await listCachedModels();
  return cached.some(({ model }) => same(model, name) || model === url) ? 0 : bytes;
}

const same = (one: string | undefined, other: string) => one?.toLowerCase() === other.toLowerCase();

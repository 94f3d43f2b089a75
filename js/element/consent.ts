import { listCachedModels } from '../cache.ts';

/** Asks Python what loading a name, or `auto`, would download. */
export type SizeOfName = (name: string) => Promise<number | null>;

/** Only saves starting Python for what cannot be in the catalogue. */
const ADDRESS = /^\.*\/|:|\.gguf|\/$/i;

/**
 * The bytes that loading would download: 0 if the model is on this device, and null if that is not known.
 * Nothing is asked of the model's host, which hears of the user only after consent.
 */
export async function downloadSize(source: string, sizeOfName: SizeOfName): Promise<number | null> {
  if (!ADDRESS.test(source)) return sizeOfName(source);
  const url = new URL(source, document.baseURI).href;
  return (await listCachedModels()).some(({ model }) => model === url || model === `${url}/`) ? 0 : null;
}

/** What lies at a URL whose spelling does not say. */
import type { Context } from '../peer.ts';
import { Transfer } from '../shared/download-transfer.ts';
import { openStore } from '../shared/store.ts';

/** The first `length` bytes as text, from the cache if they are there. Empty if nothing can be read. */
async function opening({ url, length }: { url: string; length: number }, { signal }: Context): Promise<string> {
  const stored = await (await openStore())?.match(url);
  if (stored) return (await stored.blob()).slice(0, length).text();
  const start: Uint8Array<ArrayBuffer>[] = [];
  try {
    for await (const chunk of new Transfer(url, signal, false).read()) {
      start.push(chunk);
      if (new Blob(start).size >= length) break;
    }
  } catch {
    signal.throwIfAborted();
  }
  return new Blob(start).slice(0, length).text();
}

export const methods = { opening };

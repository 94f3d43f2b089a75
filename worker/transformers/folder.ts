/** A model folder on a server. Transformers.js reads it through here, and so through tabside's checked cache. */
import type { LoadContext, LoadSpec } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { download, downloadAll, type RemoteFile } from '../shared/download.ts';
import { evict, MODEL_HEADER, openStore } from '../shared/store.ts';
import type { Library } from './runtime.ts';

/** The name under which Transformers.js knows the folder. */
export const MODEL_ID = 'model';
/** Never contacted: it only marks the requests that `serve` answers. */
const HOST = 'https://folder.invalid/';

type Manifest = Record<string, Omit<RemoteFile, 'url'>>;

export class Folder {
  readonly #source: string;
  readonly #manifest: Manifest | undefined;
  readonly #context: LoadContext;
  readonly #blobs = new Map<string, Blob | null>();

  constructor(source: string, settings: LoadSpec['settings'], context: LoadContext) {
    this.#source = source;
    this.#manifest = settings?.files as Manifest | undefined;
    this.#context = context;
  }

  serve(library: Library): void {
    const fetch = async (url: string | URL) => {
      const blob = await this.optional(String(url).slice(HOST.length).replace(/^\/+/, ''));
      if (!blob) return new Response(null, { status: 404 });
      // A blob knows its size and fills one buffer, where a response gathers pieces and then copies them all.
      return Object.assign(new Response(blob), { arrayBuffer: () => blob.arrayBuffer() });
    };
    Object.assign(library.env, { remoteHost: HOST, remotePathTemplate: '', fetch });
  }

  /** Fetches these files side by side, as one progress bar. */
  async require(paths: string[]): Promise<void> {
    const files = paths.map((path) => this.#file(path));
    const blobs = await downloadAll(files, this.#source, this.#context);
    for (const [index, blob] of blobs.entries()) this.#blobs.set(paths[index] as string, blob);
  }

  async json<Value>(path: string): Promise<Value> {
    const blob = this.#blobs.get(path) ?? (await this.#download(path));
    this.#blobs.set(path, blob);
    try {
      return JSON.parse(await blob.text());
    } catch (cause) {
      throw new TabsideError('INVALID_MODEL', `${this.#file(path).url} is not valid JSON.`, { cause });
    }
  }

  /** A file that a model need not have. Its absence is stored too, so that the model loads with its server gone. */
  async optional(path: string): Promise<Blob | null> {
    if (this.#blobs.has(path)) return this.#blobs.get(path) ?? null;
    this.#blobs.set(path, null);
    if (this.#manifest && !Object.hasOwn(this.#manifest, path)) return null;
    const store = await openStore();
    if (await store?.match(this.#absence(path))) return null;
    try {
      this.#blobs.set(path, await this.#download(path));
    } catch (error) {
      if (!(error instanceof TabsideError && isAbsent(error))) throw error;
      const note = new Response('', { headers: { [MODEL_HEADER]: encodeURIComponent(this.#source) } });
      await store?.put(this.#absence(path), note).catch(() => {}); // Full storage costs only the note.
    }
    return this.#blobs.get(path) ?? null;
  }

  /** Forgets every file read so far, so that a repaired folder is fetched afresh. */
  evict(): Promise<unknown> {
    return evict([...this.#blobs].map(([path, blob]) => (blob ? this.#file(path).url : this.#absence(path))));
  }

  #download(path: string): Promise<Blob> {
    const { url, ...expected } = this.#file(path);
    const { signal, storedOnly } = this.#context;
    return download(url, { ...expected, model: this.#source, signal, storedOnly });
  }

  #file(path: string): RemoteFile {
    const url = new URL(this.#source);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${path}`;
    return { ...this.#manifest?.[path], url: url.href };
  }

  #absence(path: string): string {
    return this.#file(`${path}.absent`).url;
  }
}

/** Object stores answer 403 for a missing key, and single-page apps their index page. */
function isAbsent({ details }: TabsideError): boolean {
  return details.status === 404 || details.status === 403 || details.html === true;
}

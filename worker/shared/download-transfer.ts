/** One file's bytes from the network, through dropped connections. */
import { TabsideError } from '../errors.ts';

const RETRY_DELAYS_MS = [200, 600, 1800];
/** A connection that is silent for this long counts as dropped. */
const STALL_MS = 60_000;

/** The bytes so far are useless: the server cannot resume, or the file changed. Call `read` again. */
export class Restart extends Error {}

export function downloadFailed(
  url: string,
  why: string,
  options: { cause?: unknown; status?: number } = {},
): TabsideError {
  const { status, ...rest } = options;
  return new TabsideError('DOWNLOAD_FAILED', `Could not download ${url}: ${why}`, {
    ...rest,
    details: { url, status },
  });
}

export class Transfer {
  /** The size that the server announced, once it has answered. */
  total: number | null = null;
  readonly #url: string;
  readonly #signal: AbortSignal;
  readonly #delays: number[];
  /** Failures since the transfer last got further than ever before. */
  #failures = 0;
  #furthest = 0;

  constructor(url: string, signal: AbortSignal, retry: boolean) {
    this.#url = url;
    this.#signal = signal;
    this.#delays = retry ? RETRY_DELAYS_MS : [];
  }

  /** The file from its first byte. An empty chunk marks each answer from the server. */
  async *read(): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
    let offset = 0;
    let version: string | null = null;
    for (;;) {
      const connection = new AbortController();
      const watched = <T>(step: Promise<T>) => {
        const timer = setTimeout(() => connection.abort(new Error('the server stopped answering')), STALL_MS);
        return step.finally(() => clearTimeout(timer));
      };
      try {
        const signal = AbortSignal.any([this.#signal, connection.signal]);
        // A plain Range needs no CORS preflight, as If-Range would, so versions are compared here.
        const headers: HeadersInit = offset ? { Range: `bytes=${offset}-` } : {};
        const response = await watched(fetch(this.#url, { signal, headers, cache: 'no-store' }));
        if (offset && response.status === 416) throw new Restart();
        if (!response.ok)
          throw downloadFailed(this.#url, `the server answered ${response.status}.`, { status: response.status });
        if (offset && !continues(response, offset, version)) throw new Restart();
        if (!offset) {
          version = versionOf(response);
          this.total = response.headers.has('content-encoding')
            ? null
            : Number(response.headers.get('content-length')) || null;
        }
        yield new Uint8Array();
        const reader = response.body?.getReader();
        while (reader) {
          const { done, value } = await watched(reader.read());
          if (done) break;
          offset += value.length;
          if (offset > this.#furthest) [this.#furthest, this.#failures] = [offset, 0];
          // Another origin's Content-Encoding is hidden from us, and shows only by overshooting.
          if (this.total !== null && offset > this.total) this.total = null;
          yield value;
        }
        // A server may answer a range with only part of it.
        if (response.status !== 206 || this.total === null || offset === this.total) return;
        throw new Error('the file was cut short');
      } catch (error) {
        await this.#pause(error);
      } finally {
        connection.abort();
      }
    }
  }

  /** Waits before the next attempt, or throws if there is to be none. */
  async #pause(error: unknown): Promise<void> {
    this.#signal.throwIfAborted();
    const answered = error instanceof TabsideError;
    if (error instanceof Restart || (answered && !isTransient(Number(error.details.status)))) throw error;
    const delay = this.#delays[this.#failures++];
    if (delay === undefined) {
      const why = `the connection failed (${error instanceof Error ? error.message : error}). Check the address, the network and the server's CORS headers.`;
      throw answered ? error : downloadFailed(this.#url, why, { cause: error });
    }
    const over = AbortSignal.any([this.#signal, AbortSignal.timeout(delay)]);
    await new Promise((resolve) => over.addEventListener('abort', resolve));
  }
}

export function isTransient(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

function versionOf({ headers }: Response): string | null {
  return headers.get('etag') ?? headers.get('last-modified');
}

/** Whether the response is the rest of the same file. Content-Range is often hidden across origins. */
function continues(response: Response, offset: number, version: string | null): boolean {
  const range = response.headers.get('content-range');
  const placed = range === null || range.startsWith(`bytes ${offset}-`);
  return response.status === 206 && placed && version !== null && versionOf(response) === version;
}

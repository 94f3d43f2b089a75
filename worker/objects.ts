import { TabsideError } from './errors.ts';

/** Browser objects that Python refers to by handle: files, blobs, functions, the application's engines. */
export class Objects {
  readonly #held = new Map<number, { value: unknown; onRelease?: (() => unknown) | undefined }>();
  #next = 1;
  #ended = false;

  get size(): number {
    return this.#held.size;
  }

  /** `onRelease` runs once, when the handle is released or the runtime ends. */
  put(value: unknown, onRelease?: () => unknown): number {
    this.#held.set(this.#next, { value, onRelease });
    if (this.#ended) this.releaseAll();
    return this.#next++;
  }

  get<T>(handle: number): T {
    const held = this.#held.get(handle);
    if (!held) throw new TabsideError('ABORTED', 'The operation that this call belongs to has ended.');
    return held.value as T;
  }

  release(handle: number): unknown {
    const held = this.#held.get(handle);
    this.#held.delete(handle);
    return held?.onRelease?.();
  }

  /** The runtime has ended, so whatever arrives later is released too. */
  releaseAll(): void {
    this.#ended = true;
    void Promise.allSettled([...this.#held.keys()].map(async (handle) => this.release(handle)));
  }
}

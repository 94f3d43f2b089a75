import { TabsideError } from './errors.ts';

/** Browser objects that Python refers to by handle: files, blobs, functions, the application's engines. */
export class Objects {
  readonly #held = new Map<number, { value: unknown; onRelease?: (() => unknown) | undefined }>();
  #next = 1;

  get size(): number {
    return this.#held.size;
  }

  /** `onRelease` runs once, when the handle is released or the runtime ends. */
  put(value: unknown, onRelease?: () => unknown): number {
    this.#held.set(this.#next, { value, onRelease });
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

  releaseAll(): void {
    void Promise.allSettled([...this.#held.keys()].map(async (handle) => this.release(handle)));
  }
}

import { TabsideError } from '../worker/errors.ts';

const PATIENCE_MS = 30_000;

/**
 * Notices a tool that uses the model that is waiting for it, which would wait for ever.
 *
 * JavaScript has no task-local state. A call made by an executor is known by its stack, which in
 * Chromium follows `await`. Any other call queues, and fails only if a tool that was already running
 * holds it up for `PATIENCE_MS`.
 */
export class Reentry {
  readonly #running = new Set<string>();

  /** Once `signal` has fired, the model no longer waits for the tool. */
  readonly runTool = async (run: () => unknown, signal: AbortSignal): Promise<unknown> => {
    const name = `tabsideTool${Math.random().toString(36).slice(2)}`;
    const marked = Object.defineProperty(async () => await run(), 'name', { value: name });
    this.#running.add(name);
    signal.addEventListener('abort', () => this.#running.delete(name));
    try {
      return await marked();
    } finally {
      this.#running.delete(name);
    }
  };

  /** Throws if the caller is a tool of this model. Otherwise calls `onStuck` if it turns out to have been. */
  watch(onStuck: (error: TabsideError) => void): () => void {
    const suspects = [...this.#running];
    if (!suspects.length) return () => {};
    const error = deepError();
    if (suspects.some((name) => error.stack?.includes(name))) throw error;
    const timer = setTimeout(() => suspects.some((name) => this.#running.has(name)) && onStuck(error), PATIENCE_MS);
    return () => clearTimeout(timer);
  }
}

function deepError(): TabsideError {
  const limit = Reflect.get(Error, 'stackTraceLimit');
  Reflect.set(Error, 'stackTraceLimit', 200);
  const error = new TabsideError(
    'MODEL_BUSY',
    `This call came from one of the model's own tools, or waited ${PATIENCE_MS / 1000} s for one. A tool needs a second model.`,
  );
  Reflect.set(Error, 'stackTraceLimit', limit);
  return error;
}

import { TabsideError } from '../worker/errors.ts';

/**
 * Notices a tool that uses the model that is waiting for it.
 *
 * JavaScript has no task-local state. A call made by an executor is known by its stack, which in Chromium follows
 * `await`. Any other call queues, and `py/tabside/_loop/line.py` sees that it does not wait for ever.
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

  /** Throws if the caller is a tool of this model. */
  check(): void {
    if (!this.#running.size) return;
    const limit = Reflect.get(Error, 'stackTraceLimit');
    Reflect.set(Error, 'stackTraceLimit', 200);
    const error = new TabsideError(
      'MODEL_BUSY',
      'A tool cannot use the model that called it, which is waiting for the tool. Load a second model.',
    );
    Reflect.set(Error, 'stackTraceLimit', limit);
    if ([...this.#running].some((name) => error.stack?.includes(name))) throw error;
  }
}

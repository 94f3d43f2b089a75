import { fromWire, messageOf, TabsideError } from '../worker/errors.ts';
import type { Host, HostFunction } from '../worker/host.ts';
import type { CallOptions, Context } from '../worker/peer.ts';
import type { Json, WireError } from '../worker/protocol.ts';
import { restoreMedia, withholdMedia } from './inline-media.ts';
import { toJson, VALUE } from './json.ts';
import type { PartialResult } from './types.ts';

/** A generation that failed. The messages in `partialResult` can be appended and replayed. */
export class GenerationError extends TabsideError {
  override name = 'GenerationError';
  readonly partialResult: PartialResult;

  constructor(
    code: string,
    message: string,
    partialResult: PartialResult,
    options: ConstructorParameters<typeof TabsideError>[2],
  ) {
    super(code, message, options);
    this.partialResult = partialResult;
  }
}

/** Numbered across scopes: a model's own functions fail within the scope of a generation. */
let throws = 0;

/** The page's side of one operation: what it lends to Python, until `close`. */
export class Scope {
  readonly host: Host;
  /** Values that a user's schema converted. Python holds their indexes. */
  readonly converted: unknown[] = [];
  readonly #handles: number[] = [];
  readonly #thrown = new Map<unknown, unknown>();

  constructor(host: Host) {
    this.host = host;
  }

  /** `onRelease` runs once: when Python releases the handle, or at `close`. */
  hold(value: unknown, onRelease?: () => unknown): number {
    const handle = this.host.objects.put(value, onRelease);
    this.#handles.push(handle);
    return handle;
  }

  /** The messages as Python is sent them, with their inline media left here. */
  withhold(messages: unknown): unknown {
    return withholdMedia(messages, (forget) => this.hold(null, forget));
  }

  /** Lends a function. What it throws is kept here, to become the `cause` of what the user sees. */
  lend<Value>(fn: (value: Value, context: Context) => unknown, what = 'the result'): Json {
    const guarded: HostFunction = async (value, context) => {
      let result: unknown;
      try {
        result = await fn(restoreMedia(value), context);
      } catch (error) {
        this.#thrown.set(++throws, error);
        throw new TabsideError('CALLBACK_FAILED', messageOf(error), { details: { thrown: throws } });
      }
      return toJson(result ?? null, what, undefined, VALUE);
    };
    return { $function: this.hold(guarded) };
  }

  async call<Result, Event = never>(method: string, value: unknown, options?: CallOptions<Event>): Promise<Result> {
    const emit = (event: Event) => options?.emit?.(restoreMedia(event));
    try {
      return await this.host.python.call<Result, Event>(method, value, { ...options, emit });
    } catch (error) {
      throw error instanceof TabsideError ? this.#restore(error) : error;
    }
  }

  /** The error that a wire error stands for: the very one, if the user's own code threw it. */
  revive(wire: WireError): unknown {
    return this.#original(fromWire(wire));
  }

  close(): void {
    for (const handle of this.#handles.splice(0)) this.host.objects.release(handle);
  }

  #original(error: unknown): unknown {
    const index = error instanceof TabsideError ? error.details.thrown : undefined;
    return this.#thrown.has(index) ? this.#thrown.get(index) : error;
  }

  #restore(error: TabsideError): TabsideError {
    const { partialResult, thrown, ...details } = error.details;
    const cause = this.#original(thrown === undefined ? error.cause : error);
    const options = { details, ...(cause !== undefined && { cause }) };
    if (partialResult) return new GenerationError(error.code, error.message, partialResult as PartialResult, options);
    return new TabsideError(error.code, error.message, options);
  }
}

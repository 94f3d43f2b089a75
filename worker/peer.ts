import { fromWire, toWire } from './errors.ts';
import type { Message } from './protocol.ts';

/** What the side that serves a call can see and do. */
export interface Context<Event = unknown> {
  signal: AbortSignal;
  emit(event: Event): void;
}

export interface CallOptions<Event> {
  /** Asks the other side to stop. The call still settles with that side's answer. */
  signal?: AbortSignal | undefined;
  emit?: ((event: Event) => void) | undefined;
}

export type Serve = (method: string, value: unknown, context: Context) => unknown;

interface Waiting {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  emit?: ((event: unknown) => void) | undefined;
}

/** One end of the protocol. Every call settles: with its answer, or when the peer is closed. */
export class Peer {
  readonly #waiting = new Map<number, Waiting>();
  readonly #serving = new Map<number, AbortController>();
  readonly #send: (message: Message) => void;
  readonly #serve: Serve;
  #nextId = 0;
  #closed: Error | undefined;

  constructor(send: (message: Message) => void, serve: Serve) {
    this.#send = send;
    this.#serve = serve;
  }

  async call<Result, Event = never>(method: string, value: unknown, options: CallOptions<Event> = {}): Promise<Result> {
    if (this.#closed) throw this.#closed;
    const { signal, emit } = options;
    const id = this.#nextId++;
    const cancel = () => this.#post({ type: 'cancel', id });
    try {
      return await new Promise<Result>((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject, emit } as Waiting);
        this.#post({ type: 'call', id, method, value, ...(signal?.aborted && { cancelled: true }) });
        signal?.addEventListener('abort', cancel);
      });
    } finally {
      this.#waiting.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  receive(message: Message): void {
    if (this.#closed) return;
    if (message.type === 'call') void this.#answer(message);
    else if (message.type === 'cancel') this.#serving.get(message.id)?.abort();
    else if (message.type === 'event') for (const event of message.value) this.#waiting.get(message.id)?.emit?.(event);
    else if (message.type === 'return') this.#waiting.get(message.id)?.resolve(message.value);
    else this.#waiting.get(message.id)?.reject(fromWire(message.value));
  }

  /** Rejects every waiting and later call with `error`, and aborts what is being served. */
  close(error: Error): void {
    this.#closed ??= error;
    for (const call of this.#waiting.values()) call.reject(error);
    for (const controller of this.#serving.values()) controller.abort(error);
  }

  async #answer({ id, method, value, cancelled }: Message & { type: 'call' }): Promise<void> {
    const controller = new AbortController();
    const emit = (event: unknown) => this.#post({ type: 'event', id, value: [event] });
    this.#serving.set(id, controller);
    if (cancelled) controller.abort();
    try {
      const result = await this.#serve(method, value, { signal: controller.signal, emit });
      this.#post({ type: 'return', id, value: result ?? null });
    } catch (error) {
      this.#post({ type: 'throw', id, value: toWire(error) });
    } finally {
      this.#serving.delete(id);
    }
  }

  #post(message: Message): void {
    if (!this.#closed) this.#send(message);
  }
}

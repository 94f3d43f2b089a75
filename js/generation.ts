import { messageOf } from '../worker/errors.ts';
import type { Json, WireError } from '../worker/protocol.ts';
import { applyPatches } from './patches.ts';
import { isStandard } from './schema.ts';
import { GenerationError, type Scope } from './scope.ts';
import type { GenerateOptions, GenerationEvent, GenerationResult, Listeners, ToolCall } from './types.ts';

/** A running generation. Iterating it gives every event from the first; leaving the loop early cancels it. */
export interface Generation<Output = unknown> extends AsyncIterable<GenerationEvent> {
  result(): Promise<GenerationResult<Output>>;
  /** Settles with `result()`, without its value. */
  readonly finished: Promise<void>;
  /** Stops cooperatively. The result then has the work so far, and the stop reason `cancelled`. */
  cancel(): void;
}

export type WireResult = GenerationResult & { hasOutput: boolean };

export type Start = (signal: AbortSignal, emit: (event: GenerationEvent) => void) => Promise<WireResult>;

/** Turns what Python sends into what users see: converted values, their own errors, growing objects. */
export class Reviver {
  readonly #scope: Scope;
  readonly #options: GenerateOptions;
  #partial: Json | undefined;

  constructor(scope: Scope, options: GenerateOptions) {
    this.#scope = scope;
    this.#options = options;
  }

  event(event: GenerationEvent): GenerationEvent {
    if (event.type === 'roundStart') this.#partial = undefined;
    if (event.type === 'partial') {
      this.#partial = applyPatches(this.#partial, event.patches);
      return { ...event, value: this.#partial };
    }
    if (!('call' in event)) return event;
    const error = event.type === 'toolError' && { error: this.#scope.revive(event.error as WireError) };
    return { ...event, call: this.#call(event.call), ...error };
  }

  result({ hasOutput, output, ...rest }: WireResult): GenerationResult {
    const result = { ...rest, toolCalls: rest.toolCalls.map((call) => this.#call(call)) };
    return hasOutput ? { ...result, output: this.#converted(this.#options.structuredOutput?.schema, output) } : result;
  }

  #call(call: ToolCall): ToolCall {
    return { ...call, arguments: this.#converted(this.#options.tools?.[call.name]?.inputSchema, call.arguments) };
  }

  #converted(schema: unknown, value: unknown): unknown {
    return isStandard(schema) ? this.#scope.converted[value as number] : value;
  }
}

export function notify(listeners: Listeners, event: GenerationEvent): void {
  const name = `on${event.type[0]?.toUpperCase()}${event.type.slice(1)}` as keyof Listeners;
  const listener = listeners[name] as ((value: unknown) => void) | undefined;
  listener?.('text' in event ? event.text : event.type === 'partial' ? event.value : event);
}

export function startGeneration<Output>(scope: Scope, options: GenerateOptions, start: Start): Generation<Output> {
  const controller = new AbortController();
  const reviver = new Reviver(scope, options);
  // Events are kept as they came, since every version of a growing value would take quadratic memory.
  const log: GenerationEvent[] = [];
  const thrown: unknown[] = [];
  const waiting: (() => void)[] = [];
  const wake = () => {
    for (const resume of waiting.splice(0)) resume();
  };
  let done = false;

  const emit = (event: GenerationEvent) => {
    log.push(event);
    wake();
    if (thrown.length || (event.type === 'partial' && !options.onPartial)) return;
    try {
      notify(options, reviver.event(event));
    } catch (error) {
      thrown.push(error);
      controller.abort();
    }
  };
  const result = start(controller.signal, emit)
    .then((wire) => {
      if (!thrown.length) return reviver.result(wire) as GenerationResult<Output>;
      const { text, newMessages, rounds } = wire;
      const [cause] = thrown;
      throw new GenerationError(
        'CALLBACK_FAILED',
        `A listener threw: ${messageOf(cause)}`,
        { text, newMessages, rounds },
        { cause },
      );
    })
    .finally(() => {
      done = true;
      wake();
    });
  const finished = result.then(() => {});
  finished.catch(() => {});

  return {
    result: () => result,
    finished,
    cancel: () => controller.abort(),
    async *[Symbol.asyncIterator]() {
      const own = new Reviver(scope, options);
      try {
        for (let next = 0; next < log.length || !done; ) {
          if (next < log.length) yield own.event(log[next++] as GenerationEvent);
          else await new Promise<void>((resume) => waiting.push(resume));
        }
      } finally {
        controller.abort();
      }
      await result;
    },
  };
}

import type { Host } from '../worker/host.ts';
import type { Verdict } from './capabilities.ts';
import { type Generation, startGeneration, type WireResult } from './generation.ts';
import { HISTORY, toJson } from './json.ts';
import { describeOptions, splitSignal } from './options.ts';
import { Reentry } from './reentry.ts';
import type { Infer, Schema } from './schema.ts';
import { Scope } from './scope.ts';
import { createTransport } from './transports/send.ts';
import type { LocalTransport, ModelTransportOptions } from './transports/types.ts';
import type { GenerateOptions, GenerationEvent, Message } from './types.ts';

export interface ModelInfo {
  engine: string;
  model: string;
  backend: string | null;
  threads: number | null;
  contextSize: number | null;
  /** The kinds of media that the model takes. */
  media: ('image' | 'audio')[];
  /** The candidates that automatic choice did not take, each with its reason. */
  passedOver: Verdict[];
}

/** A model as Python hands it over. */
export interface ModelRecord {
  handle: number;
  info: ModelInfo;
}

/** A loaded model. Whole operations queue on it, in the order of the calls. */
export class LanguageModel {
  readonly info: ModelInfo;
  /** @internal How Python knows this model. */
  readonly handle: number;
  /** @internal */
  readonly host: Host;
  /** @internal */
  readonly reentry = new Reentry();
  readonly #lent: Scope;

  /** @internal `lent` holds what the model needs from the page for as long as it is loaded. */
  constructor(record: ModelRecord, lent: Scope) {
    this.info = record.info;
    this.handle = record.handle;
    this.host = lent.host;
    this.#lent = lent;
  }

  /** The capacity in tokens, or null if the engine does not tell. */
  get contextSize(): number | null {
    return this.info.contextSize;
  }

  /** Starts at once and returns a handle. Bad input, like any failure, rejects its `result()`. */
  generate<S extends Schema>(messages: readonly Message[], options: GenerateOptions<S> = {}): Generation<Infer<S>> {
    const scope = new Scope(this.host);
    return startGeneration(scope, options, (cancel, emit) =>
      this.#call<WireResult>('generate', messages, options, scope, cancel, emit),
    );
  }

  /** The tokens in the prompt that `generate` would begin with, or null if the engine cannot count. */
  countInputTokens(messages: readonly Message[], options: GenerateOptions = {}): Promise<number | null> {
    return this.#call('count', messages, options, new Scope(this.host));
  }

  /** Processes the messages ahead of need, so that a `generate` that begins with them answers sooner. */
  async prepare(messages: readonly Message[], options: GenerateOptions = {}): Promise<void> {
    await this.#call('prepare', messages, options, new Scope(this.host));
  }

  /** This model as an AG-UI transport. Each run is one turn, and the caller runs the tools. */
  transport(options: ModelTransportOptions = {}): LocalTransport {
    return createTransport({ name: this.info.model, options, model: this });
  }

  /** Cancels what is running or waiting, and frees the model's memory. */
  async unload(): Promise<void> {
    try {
      await this.host.python.call('model.unload', { model: this.handle });
    } catch (error) {
      if ((error as { code?: string }).code !== 'WORKER_CRASHED') throw error;
    } finally {
      this.#lent.close();
    }
  }

  async #call<Result>(
    verb: string,
    messages: readonly Message[],
    given: GenerateOptions,
    scope: Scope,
    cancel?: AbortSignal,
    emit?: (event: GenerationEvent) => void,
  ): Promise<Result> {
    this.reentry.check();
    try {
      const [signal, options] = splitSignal(given);
      const value = {
        model: this.handle,
        messages: scope.withhold(toJson(messages ?? null, 'messages', undefined, HISTORY)),
        options: describeOptions(options, scope, this.reentry.runTool),
      };
      const any = AbortSignal.any([signal, cancel].filter((one) => one !== undefined));
      return await scope.call<Result, GenerationEvent>(`model.${verb}`, value, { signal: any, emit });
    } finally {
      scope.close();
    }
  }
}

/** The tokens that the model has read. Asked about any sequence, it computes only what it does not hold. */
import type { PreTrainedModel, Tensor } from '@huggingface/transformers';
import { KvCache } from './kv-cache.ts';
import type { Runtime } from './runtime.ts';

export interface Prompt {
  tokens: number[];
  media?: Media;
}

export interface Media {
  /** Placeholder tokens look alike whatever they stand for. This tells them apart. */
  digest: string;
  /** The index after the last placeholder. Everything before it is read in one pass, with `inputs`. */
  end: number;
  inputs: Record<string, Tensor>;
}

/** Models such as Qwen2-VL number positions in three dimensions, from the whole sequence. */
type Model = PreTrainedModel & {
  get_rope_index?(ids: Tensor, images: Tensor | undefined, videos: undefined, mask: Tensor): [Tensor, Tensor];
};

/** A pass cannot be interrupted, so its size bounds how long a cancellation takes. */
const PASS_TOKENS = { wasm: 64, webgpu: 256 };

export class Sequence {
  readonly #runtime: Runtime;
  readonly #model: Model;
  readonly #cache: KvCache;
  #tokens: number[] = [];
  #media: Media | undefined;
  /** The logits after each of the latest tokens, by the length of the sequence there. */
  readonly #logits = new Map<number, Float32Array>();

  constructor(runtime: Runtime, model: PreTrainedModel) {
    this.#runtime = runtime;
    this.#model = model;
    const sessions = model.sessions as Record<string, { outputNames: string[] }>;
    this.#cache = new KvCache(runtime, (sessions.decoder_model_merged ?? sessions.model)?.outputNames ?? []);
  }

  /** Whether tokens can be read on trial and taken back. */
  get canGuess(): boolean {
    return this.#cache.canTruncate;
  }

  /** Turns to a new prompt, and returns how many of its tokens need not be read again. */
  async begin({ tokens, media }: Prompt): Promise<number> {
    if (media && media.digest !== this.#media?.digest) await this.#keep(0);
    this.#media = media;
    const shared = this.#shared(tokens);
    if (shared === tokens.length && this.#logits.has(shared)) return shared;
    await this.#keep(Math.min(shared, Math.max(0, tokens.length - 1)));
    return this.#tokens.length;
  }

  /** The logits for the token after `tokens`, if an earlier pass has left them. */
  known(tokens: number[]): Float32Array | undefined {
    return this.#shared(tokens) === tokens.length ? this.#logits.get(tokens.length)?.slice() : undefined;
  }

  /**
   * Reads `tokens` and then `guess`, so that `known` can answer for `tokens` and for every step along the guess.
   * Stops early, keeping what it has read, if the signal fires.
   */
  async read(tokens: number[], guess: number[], signal: AbortSignal): Promise<void> {
    await this.#keep(Math.min(this.#shared(tokens), tokens.length - 1));
    while (this.#tokens.length < tokens.length) {
      await nextTask();
      if (signal.aborted) return;
      const start = this.#tokens.length;
      const end = Math.max(start + PASS_TOKENS[this.#runtime.backend], this.#media?.end ?? 0);
      if (end < tokens.length) await this.#forward(tokens.slice(start, end), 1);
      else await this.#forward([...tokens.slice(start), ...guess], guess.length + 1);
    }
  }

  async #forward(tokens: number[], rows: number): Promise<void> {
    const { Tensor, ones } = this.#runtime.library;
    const ids = (values: number[]) => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length]);
    const start = this.#tokens.length;
    const all = [...this.#tokens, ...tokens];
    const mask = ones([1, all.length]);
    const positions = this.#model.get_rope_index?.(ids(all), this.#media?.inputs.image_grid_thw, undefined, mask)[0];
    const outputs: Record<string, Tensor> = await this.#model.forward({
      ...(start === 0 && this.#media?.inputs),
      ...(positions && { position_ids: positions.slice(null, null, [start, all.length]) }),
      input_ids: ids(tokens),
      attention_mask: mask,
      past_key_values: this.#cache.tensors,
      num_logits_to_keep: new Tensor('int64', [BigInt(rows)], []),
    });
    this.#cache.update(outputs);
    this.#tokens = all;
    // A graph without `num_logits_to_keep` returns a row for every token.
    const logits = (outputs.logits as Tensor).to('float32');
    const [, returned, width] = logits.dims as [number, number, number];
    this.#logits.clear();
    for (let back = 0; back < rows; back++) {
      this.#logits.set(
        all.length - back,
        (logits.data as Float32Array).subarray((returned - back - 1) * width, (returned - back) * width),
      );
    }
  }

  /** Forgets all but the first `length` tokens, or everything where the cache cannot be cut there. */
  async #keep(length: number): Promise<void> {
    const splitsMedia = length < (this.#media?.end ?? 0);
    if (length === this.#tokens.length && !splitsMedia) return;
    const kept = this.#cache.canTruncate && !splitsMedia ? length : 0;
    if (kept) this.#cache.truncate(kept);
    else await this.#cache.clear();
    this.#tokens.length = kept;
    this.#logits.clear();
  }

  #shared(tokens: number[]): number {
    const differs = tokens.findIndex((token, index) => token !== this.#tokens[index]);
    return differs < 0 ? tokens.length : differs;
  }
}

/** Lets a waiting message, such as a cancellation, in. A timer would add 4 ms to every token. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** One reply: a single request to the server, or several with forced text appended between them. */
import type { Chunk, Finish, Request, Sampling } from '../bridge.ts';
import type { Context } from '../peer.ts';
import type { SpecialToken } from './gguf.ts';
import { Position } from './position.ts';
import type { Prompt, Server, Step } from './server.ts';

export interface Model {
  server: Server;
  contextSize: number;
  special: SpecialToken[];
  /** Any control token. See `Server.count`. */
  padToken: string;
}

export const SAMPLING_NAMES = {
  temperature: 'temperature',
  topP: 'top_p',
  topK: 'top_k',
  minP: 'min_p',
  repetitionPenalty: 'repeat_penalty',
  presencePenalty: 'presence_penalty',
  frequencyPenalty: 'frequency_penalty',
  seed: 'seed',
} satisfies Record<keyof Sampling, string>;

/** llama.cpp takes this seed to mean "any". */
const RANDOM_SEED = 0xffffffff;
/** Roughly one token each. A single forced token costs the same whether it is read or sampled. */
const PIECES = / ?\p{L}+|\p{N}|[^\p{L}\p{N}]{1,3}/gu;
const encoder = new TextEncoder();

export class Reply {
  readonly #model: Model;
  readonly #prompt: Prompt;
  readonly #request: Request;
  readonly #context: Context<Chunk>;
  #text = '';
  #position: Position | undefined;
  #outputTokens = 0;
  #cachedTokens: number | null = null;
  #topTokens: Finish['topTokens'];

  constructor(model: Model, prompt: Prompt, request: Request, context: Context<Chunk>) {
    this.#model = model;
    this.#prompt = prompt;
    this.#request = request;
    this.#context = context;
    this.#position = request.grammar === undefined ? undefined : Position.start(request.grammar);
  }

  async run(): Promise<Finish> {
    const inputTokens = await this.#count(this.#prompt);
    const room = this.#model.contextSize - inputTokens;
    if (room <= 0) return { reason: 'contextInput', inputTokens, cachedTokens: 0, outputTokens: 0 };
    const { maxTokens = Number.POSITIVE_INFINITY, topTokens } = this.#request;
    const end = await this.#generate(inputTokens, Math.min(room, maxTokens));
    if (topTokens && !this.#topTokens && end !== 'cancelled') await this.#score();
    return {
      reason: end === 'length' && this.#outputTokens < maxTokens ? 'context' : end,
      inputTokens,
      cachedTokens:
        this.#cachedTokens === null ? (end === 'cancelled' ? null : 0) : Math.min(this.#cachedTokens, inputTokens),
      outputTokens: this.#outputTokens,
      ...(this.#topTokens && { topTokens: this.#topTokens }),
    };
  }

  async #generate(inputTokens: number, limit: number): Promise<'stop' | 'length' | 'cancelled'> {
    const { signal } = this.#context;
    if (signal.aborted) return 'cancelled';
    // Scores are those of the first token, so nothing may be put before it.
    if (!this.#request.topTokens && this.#appendForced(limit, 1) === 'complete') return 'stop';
    requests: for (let restarts = 0; ; restarts++) {
      const prompt = { ...this.#prompt, text: this.#prompt.text + this.#text };
      const read = this.#text ? Math.max(0, (await this.#count(prompt)) - inputTokens) : 0;
      this.#outputTokens = Math.min(read, limit);
      if (read >= limit) return 'length';
      for await (const step of this.#model.server.complete(prompt, this.#options(limit - read, restarts), signal)) {
        const [{ text, finish_reason }] = step.choices;
        this.#cachedTokens ??= step.timings?.cache_n ?? null;
        this.#outputTokens = step.timings ? read + step.timings.predicted_n : this.#outputTokens + 1;
        if (!restarts && this.#outputTokens === 1) this.#topTokens ??= scoresOf(step);
        this.#emit(text);
        if (finish_reason) return finish_reason;
        const appended = text && this.#appendForced(limit, 2);
        if (appended === 'complete') return 'stop';
        if (appended) continue requests;
      }
      return 'cancelled';
    }
  }

  /** Emits the text that the grammar forces from here, if it is at least `minPieces` long or ends the reply. */
  #appendForced(limit: number, minPieces: number): 'complete' | 'partial' | undefined {
    if (!this.#position) return undefined;
    const { text, complete } = this.#position.forced();
    // A token has at least one byte. Near the limit the model samples, so the cut falls exactly on it.
    if (text && this.#outputTokens + encoder.encode(text).length >= limit) return undefined;
    if (!complete && ((text.match(PIECES)?.length ?? 0) < minPieces || this.#spellsControlToken(this.#text + text)))
      return undefined;
    this.#emit(text);
    return complete ? 'complete' : 'partial';
  }

  /** Such text would become a real control token once it was part of the prompt. */
  #spellsControlToken(text: string): boolean {
    return this.#hiddenTokens().some((token) => text.includes(token.text));
  }

  #hiddenTokens(): SpecialToken[] {
    return this.#model.special.filter(({ hidden, text }) => hidden && !this.#request.keepTokens?.includes(text));
  }

  #count(prompt: Prompt): Promise<number> {
    return this.#model.server.count(prompt, this.#model.padToken);
  }

  #emit(text: string): void {
    if (!text) return;
    this.#text += text;
    this.#position = this.#position?.after(text);
    this.#context.emit({ type: 'text', text });
  }

  #options(maxTokens: number, restarts: number): object {
    const { sampling, grammar, keepTokens = [], topTokens = 0 } = this.#request;
    const settings = Object.entries(sampling).map(([name, value]) => [SAMPLING_NAMES[name as keyof Sampling], value]);
    const { wllama } = this.#model.server;
    return {
      ...Object.fromEntries(settings),
      // Each restart would otherwise draw the same random numbers again.
      ...(sampling.seed !== undefined && { seed: (sampling.seed + restarts * 0x9e3779b1) % RANDOM_SEED }),
      max_tokens: maxTokens,
      preserved_tokens: keepTokens,
      n_probs: restarts ? 0 : topTokens,
      ...(grammar !== undefined && {
        grammar: this.#text ? this.#position?.rest() : grammar,
        // The grammar would see these tokens' text while the output would not.
        logit_bias: this.#hiddenTokens().flatMap(({ id }) => (wllama.isTokenEOG(id) ? [] : [[id, false]])),
      }),
    };
  }

  /** The server reports no scores with a token that is part of a character, so this asks for a whole one. */
  async #score(): Promise<void> {
    const options = { max_tokens: 1, n_probs: this.#request.topTokens, grammar: 'root ::= [a-z]' };
    for await (const step of this.#model.server.complete(this.#prompt, options, this.#context.signal))
      this.#topTokens ??= scoresOf(step);
  }
}

function scoresOf({ choices }: Step): Finish['topTokens'] {
  return choices[0].logprobs?.content[0]?.top_logprobs.map(({ token, logprob }) => [token, logprob]);
}

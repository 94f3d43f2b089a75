/**
 * The decode loop: one reply, from a prompt to its finish.
 *
 * Tokens are chosen one by one, exactly as without any shortcut. The saving is in how logits are obtained: text that
 * the grammar forces is read together with the token before it, and so is a guess at what follows (drafts.ts).
 */
import type { Chunk, Finish, Request } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { takeForced } from '../shared/forced.ts';
import { END, type Matcher } from '../shared/xgrammar.ts';
import { endsNearKey, guessRepeat, guessValues } from './drafts.ts';
import { likeliest, Sampler } from './sampler.ts';
import type { Prompt, Sequence } from './sequence.ts';
import type { Vocabulary } from './vocabulary.ts';

export interface Decoder {
  sequence: Sequence;
  vocabulary: Vocabulary;
  stopTokens: ReadonlySet<number>;
  contextSize: number;
  drafts: boolean;
}

type Reason = Finish['reason'];

const MAX_GUESS_TOKENS = 24;
const encoder = new TextEncoder();

export class Reply {
  readonly #decoder: Decoder;
  readonly #request: Request;
  readonly #prompt: Prompt & { text: string };
  readonly #matcher: Matcher | undefined;
  readonly #context: Context<Chunk>;
  readonly #sampler: Sampler;
  readonly #characters = new TextDecoder('utf-8', { ignoreBOM: true });
  /** The prompt and the reply so far. */
  readonly #tokens: number[];
  /** The length that `#tokens` may reach. */
  readonly #limit: number;
  #text = '';

  constructor(
    decoder: Decoder,
    request: Request,
    prompt: Prompt & { text: string },
    matcher: Matcher | undefined,
    context: Context<Chunk>,
  ) {
    this.#decoder = decoder;
    this.#request = request;
    this.#prompt = prompt;
    this.#matcher = matcher;
    this.#context = context;
    this.#sampler = new Sampler(request.sampling);
    this.#tokens = [...prompt.tokens];
    this.#limit = Math.min(decoder.contextSize, prompt.tokens.length + (request.maxTokens ?? decoder.contextSize));
  }

  async run(): Promise<Finish> {
    const inputTokens = this.#prompt.tokens.length;
    const cachedTokens = await this.#decoder.sequence.begin(this.#prompt);
    const topTokens = await this.#topTokens();
    const reason = await this.#decode();
    return {
      reason,
      inputTokens,
      cachedTokens,
      outputTokens: this.#tokens.length - inputTokens,
      ...(topTokens && { topTokens }),
    };
  }

  async #topTokens(): Promise<Finish['topTokens']> {
    const count = this.#request.topTokens;
    const logits = count && (await this.#logits());
    if (!logits) return undefined;
    return likeliest(logits, count).map(([id, logProbability]) => [
      new TextDecoder().decode(this.#bytes(id)),
      logProbability,
    ]);
  }

  async #decode(): Promise<Reason> {
    const replyStart = this.#prompt.tokens.length;
    for (;;) {
      const forcedEnd = this.#matcher && (await this.#appendForced(this.#matcher));
      if (forcedEnd) return forcedEnd;
      if (this.#tokens.length >= this.#limit) return this.#cutShort();
      const logits = await this.#logits();
      if (!logits || this.#context.signal.aborted) return 'cancelled';
      this.#sampler.penalise(logits, this.#tokens, replyStart);
      const token = this.#matcher ? await this.#pickWithin(this.#matcher, logits) : this.#sampler.pick(logits);
      this.#tokens.push(token);
      if (this.#decoder.stopTokens.has(token)) return 'stop';
      this.#emit(this.#bytes(token));
    }
  }

  #cutShort(): Reason {
    return this.#limit - this.#prompt.tokens.length === this.#request.maxTokens ? 'length' : 'context';
  }

  /** Undefined if the signal fired first. */
  async #logits(): Promise<Float32Array | undefined> {
    const { sequence, drafts } = this.#decoder;
    const known = sequence.known(this.#tokens);
    if (known) return known;
    const room = Math.min(MAX_GUESS_TOKENS, this.#limit - this.#tokens.length - 1);
    const guess = drafts && sequence.canGuess && this.#text && room > 0 ? await this.#guess() : [];
    await sequence.read(this.#tokens, guess.slice(0, room), this.#context.signal);
    return sequence.known(this.#tokens);
  }

  /** Usually the model's own choice fits, and the grammar is asked about nothing else. */
  async #pickWithin(matcher: Matcher, logits: Float32Array): Promise<number> {
    const next = new Set(await matcher.next());
    const isStop = (id: number) => this.#decoder.stopTokens.has(id);
    const mayFit = (id: number) => next.has(isStop(id) ? END : (this.#bytes(id)[0] ?? -1));
    const fits = (id: number) => {
      if (isStop(id)) return true;
      const accepted = matcher.accept(this.#bytes(id));
      if (accepted) matcher.undo(this.#bytes(id).length);
      return accepted;
    };
    const free = this.#sampler.pick(logits);
    const token = mayFit(free) && fits(free) ? free : this.#sampler.pickAllowed(logits, mayFit, fits);
    if (token === undefined)
      throw new TabsideError('ENGINE_ERROR', 'The model has no token that the grammar allows here.');
    if (!isStop(token)) matcher.accept(this.#bytes(token));
    return token;
  }

  /** Returns a reason if that ends the reply. */
  async #appendForced(matcher: Matcher): Promise<Reason | undefined> {
    const { text, complete } = await takeForced(matcher);
    if (!text) return complete ? 'stop' : undefined;
    // The last token is spelt again with what follows it: `"` and `,"` become the one token that the model knows.
    const last = this.#tokens.length > this.#prompt.tokens.length ? this.#bytes(this.#tokens.at(-1) as number) : [];
    const joined = last.every((byte) => byte < 128) ? String.fromCharCode(...last) : '';
    const start = this.#tokens.length - (joined ? 1 : 0);
    const tokens = this.#encode(joined + text);
    const fitting = tokens.slice(0, this.#limit - start);
    const isCut = fitting.length < tokens.length;
    this.#emit(
      isCut
        ? Uint8Array.from(fitting.flatMap((id) => [...this.#bytes(id)]).slice(joined.length))
        : encoder.encode(text),
    );
    if (complete && !isCut) return 'stop';
    this.#tokens.splice(start, 1, ...fitting);
    return isCut ? this.#cutShort() : undefined;
  }

  async #guess(): Promise<number[]> {
    const matcher = this.#matcher;
    const repeat = () => guessRepeat(this.#prompt.text + this.#text);
    if (!matcher) return this.#encode(repeat());
    // The model would have written a word that is one token in one go, so a phrase that changes the last token is out.
    const last = this.#tokens.at(-1) as number;
    const keepsLast = (rest: string) => this.#encode(new TextDecoder().decode(this.#bytes(last)) + rest)[0] === last;
    const value = [...guessValues(this.#prompt.text, this.#text)].find(keepsLast);
    const text = value ?? (endsNearKey(this.#text) ? '' : repeat());
    // A value is guessed together with its end and the text that its end forces, up to the next real choice.
    for (const ending of value === undefined ? [''] : ['"', ',', '']) {
      if (!matcher.accept(text + ending)) continue;
      const forced = await takeForced(matcher);
      const space = (await forcesSpaceAndNumber(matcher)) ? this.#encode(' ') : [];
      matcher.undo(encoder.encode(text + ending + forced.text).length);
      if (forced.complete || !(forced.text || space.length)) return this.#encode(text);
      return [...this.#encode(text + ending + forced.text), ...space];
    }
    return [];
  }

  #emit(bytes: Uint8Array): void {
    const text = this.#characters.decode(bytes, { stream: true });
    this.#text += text;
    if (text) this.#context.emit({ type: 'text', text });
  }

  #bytes(id: number): Uint8Array {
    return this.#decoder.vocabulary.bytes(id, this.#request.keepTokens);
  }

  #encode(text: string): number[] {
    return this.#decoder.vocabulary.continuation(text, this.#request.keepTokens);
  }
}

/** A space is never forced, as it may start a word's token. Before a digit, most tokenizers make it one of its own. */
async function forcesSpaceAndNumber(matcher: Matcher): Promise<boolean> {
  if (String.fromCharCode(...(await matcher.next())) !== ' ') return false;
  matcher.accept(' ');
  const next = String.fromCharCode(...(await matcher.next()));
  matcher.undo(1);
  return /^-?\d+$/.test(next);
}

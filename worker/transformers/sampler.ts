/** Chooses the next token from its logits. Settings apply in llama.cpp's order, so they mean the same on both engines. */
import type { Sampling } from '../bridge.ts';

export const SAMPLING: (keyof Sampling)[] = [
  'temperature',
  'topP',
  'topK',
  'minP',
  'repetitionPenalty',
  'presencePenalty',
  'frequencyPenalty',
  'seed',
];

/** How many of the latest tokens the repetition penalty looks at. */
const REPETITION_WINDOW = 64;
/** Tokens this far below the best, in log-probability, are too unlikely to be worth sorting. */
const NEGLIGIBLE = 16;
/** Among tokens that a grammar must check one by one, sample from at most this many of the best. */
const MAX_CHECKED = 64;

export class Sampler {
  readonly #settings: Sampling;
  #state: number;

  constructor(settings: Sampling) {
    this.#settings = settings;
    this.#state = settings.seed ?? Math.random() * 2 ** 32;
  }

  /** Changes `logits` in place. `tokens` is everything so far; the reply starts at `replyStart`. */
  penalise(logits: Float32Array, tokens: number[], replyStart: number): void {
    const { repetitionPenalty = 1, presencePenalty = 0, frequencyPenalty = 0 } = this.#settings;
    for (const id of new Set(tokens.slice(-REPETITION_WINDOW))) {
      const logit = logits[id] as number;
      logits[id] = logit > 0 ? logit / repetitionPenalty : logit * repetitionPenalty;
    }
    if (!presencePenalty && !frequencyPenalty) return;
    const reply = tokens.slice(replyStart);
    for (const id of new Set(reply)) (logits[id] as number) -= presencePenalty;
    for (const id of reply) (logits[id] as number) -= frequencyPenalty;
  }

  pick(logits: Float32Array): number {
    let best = 0;
    for (let id = 1; id < logits.length; id++) if ((logits[id] as number) > (logits[best] as number)) best = id;
    const { temperature, topK, topP = 1 } = this.#settings;
    if (!temperature) return best;
    // A low temperature leaves few tokens worth sorting. The rest still count towards the total that `topP` is part of.
    const top = logits[best] as number;
    const floor = top - (topK && topP < 1 ? this.#reach() : NEGLIGIBLE * temperature);
    let rest = 0;
    if (!topK && topP < 1)
      for (const logit of logits) if (logit < floor && logit > top - NEGLIGIBLE) rest += Math.exp(logit - top);
    const candidates = ranked(logits, (id) => (logits[id] as number) >= floor);
    return this.#draw(logits, candidates, rest) ?? best;
  }

  /** `mayFit` is a cheap test that every allowed token passes. Undefined if nothing is allowed. */
  pickAllowed(
    logits: Float32Array,
    mayFit: (id: number) => boolean,
    fits: (id: number) => boolean,
  ): number | undefined {
    const wanted = this.#settings.temperature ? MAX_CHECKED : 1;
    const allowed: number[] = [];
    let floor = Number.NEGATIVE_INFINITY;
    for (const id of ranked(logits, mayFit)) {
      if (allowed.length === wanted || (logits[id] as number) < floor) break;
      if (fits(id) && allowed.push(id) === 1) floor = (logits[id] as number) - this.#reach();
    }
    return allowed.length > 1 ? this.#draw(logits, allowed) : allowed[0];
  }

  #reach(): number {
    return NEGLIGIBLE * Math.max(1, this.#settings.temperature ?? 0);
  }

  /** `candidates` are best first. `rest` is the summed odds of other tokens against the best. */
  #draw(logits: Float32Array, candidates: number[], rest = 0): number | undefined {
    const { temperature = 1, topK, topP = 1, minP = 0 } = this.#settings;
    const ids = topK && topK > 0 ? candidates.slice(0, topK) : candidates;
    const odds = ids.map((id) => Math.exp((logits[id] as number) - (logits[ids[0] as number] as number)));
    const nucleus = topP < 1 ? odds.slice(0, indexAt([...odds, rest], topP) + 1) : odds;
    const weights = nucleus.filter((odd) => odd >= minP).map((odd) => odd ** (1 / temperature));
    return ids[indexAt(weights, this.#random())];
  }

  /** SplitMix32: JavaScript has no generator that takes a seed. */
  #random(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }
}

/** The `count` likeliest tokens with their log-probabilities. */
export function likeliest(logits: Float32Array, count: number): [id: number, logProbability: number][] {
  const floor = logits.toSorted().at(-Math.min(count, logits.length)) as number;
  const ids = ranked(logits, (id) => (logits[id] as number) >= floor).slice(0, count);
  const best = logits[ids[0] as number] as number;
  const normaliser = best + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - best), 0));
  return ids.map((id) => [id, (logits[id] as number) - normaliser]);
}

function ranked(logits: Float32Array, include: (id: number) => boolean): number[] {
  const ids = [];
  for (let id = 0; id < logits.length; id++) if (include(id)) ids.push(id);
  return ids.sort((a, b) => (logits[b] as number) - (logits[a] as number));
}

/** The first index at which the running sum of `weights` reaches `fraction` of their total. */
function indexAt(weights: number[], fraction: number): number {
  let left = fraction * weights.reduce((sum, weight) => sum + weight, 0);
  let index = 0;
  for (; index < weights.length - 1; index++) {
    left -= weights[index] as number;
    if (left <= 0) break;
  }
  return index;
}

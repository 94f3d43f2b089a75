/**
 * Streams replies from one WebLLM engine, whoever owns it.
 *
 * WebLLM keeps its cache only if a request is its last conversation, exactly as it stored it, and
 * one more message. So that conversation is remembered here, in both forms, and sent back verbatim.
 */
import type { Chunk, Finish, Request } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { EMPTY_THINKING, toMessage, toOptions } from './request.ts';
import type { WebLlmChunk, WebLlmEngine, WebLlmMessage, WebLlmRequest } from './types.ts';

/** What is known of a model only when tabside loaded it, and is then its engine's only user. */
export interface OwnedModel {
  userRole: string;
  separators: string[];
  stopStrings: string[];
  literalTurns: boolean;
  /** The last reply as WebLLM stored it, without the start of a stop string. */
  lastReply(): Promise<string>;
}

interface Conversation {
  /** Each message as a request would give it, in JSON. */
  given: string[];
  stored: WebLlmMessage[];
  tokens: number | null;
}

interface Reply {
  text: string;
  reasons: string[];
  usage: WebLlmChunk['usage'];
}

const CANCELLED: Finish = { reason: 'cancelled', inputTokens: null, cachedTokens: null, outputTokens: null };

export class WebLlmChat {
  readonly #engine: WebLlmEngine;
  readonly #model: OwnedModel | undefined;
  /** WebLLM stops answering altogether if it is sent a grammar that it has rejected before. */
  readonly #rejected = new Set<string>();
  #last: Conversation | undefined;

  constructor(engine: WebLlmEngine, model?: OwnedModel) {
    this.#engine = engine;
    this.#model = model;
  }

  /** Settles only once the engine's lock is free again. */
  async stream(request: Request, { signal, emit }: Context<Chunk>): Promise<Finish> {
    if (request.grammar !== undefined && this.#rejected.has(request.grammar)) throw grammarError();
    const literalTurns = this.#model?.literalTurns ?? false;
    const fresh: WebLlmMessage[] = [];
    for (const message of request.messages) fresh.push(await toMessage(message, literalTurns));
    if (signal.aborted) return CANCELLED;

    const given = fresh.map((message) => JSON.stringify(message));
    const last = this.#last;
    const reused = last?.given.length === given.length - 1 && last.given.every((text, at) => text === given[at]);
    const messages = reused ? this.#continuing(last.stored, fresh.at(-1) as WebLlmMessage) : fresh;
    // The application may have used its engine meanwhile, so whether the cache held is not known.
    const cachedTokens = !reused ? 0 : this.#model ? last.tokens : null;
    const total = (added: number | undefined) => (cachedTokens === null || !added ? null : cachedTokens + added);
    this.#last = undefined;

    const options = toOptions(request);
    const hidden = options.extra_body ? EMPTY_THINKING.length : 0;
    let shown = hidden;
    const show = (text: string, end: number) => {
      if (end > shown) emit({ type: 'text', text: text.slice(shown, end) });
      shown = Math.max(shown, end);
    };
    let reply: Reply;
    try {
      reply = await this.#read({ ...options, messages }, signal, (text) => show(text, this.#settledLength(text)));
    } catch (error) {
      // From a worker an error arrives as a string, "Name: message".
      const tooLong = /ContextWindowSizeExceededError.*?prompt tokens: (\d+)/.exec(String(error));
      if (tooLong)
        return { reason: 'contextInput', inputTokens: total(Number(tooLong[1])), cachedTokens, outputTokens: 0 };
      if (request.grammar === undefined || !String(error).includes('GrammarMatcherInitError')) throw error;
      this.#rejected.add(request.grammar);
      throw grammarError(error);
    }

    const outputTokens = reply.usage?.completion_tokens ?? null;
    const counts = { inputTokens: total(reply.usage?.prompt_tokens), cachedTokens, outputTokens };
    const ending = reply.reasons.join();
    if (signal.aborted || ending === 'abort') return { reason: 'cancelled', ...counts };
    if (ending !== 'stop' && ending !== 'length') {
      throw new TabsideError(
        'WEBLLM_INVALID_COMPLETION',
        `WebLLM did not end its reply cleanly (${ending || 'no finish reason'}).`,
      );
    }
    const text = (await this.#model?.lastReply()) ?? reply.text;
    show(text, text.length);
    if (ending === 'length') {
      const capped = request.maxTokens !== undefined && (outputTokens ?? Infinity) >= request.maxTokens;
      return { reason: capped ? 'length' : 'context', ...counts };
    }
    const asGiven = await toMessage({ role: 'assistant', content: text.slice(hidden) }, literalTurns);
    this.#last = {
      given: [...given, JSON.stringify(asGiven)],
      stored: [...messages, { role: 'assistant', content: text }],
      // The end token is counted, but never fed to the model.
      tokens: counts.inputTokens && outputTokens && counts.inputTokens + outputTokens - 1,
    };
    return { reason: 'stop', ...counts };
  }

  /**
   * On reuse WebLLM leaves out the separator that closes its last reply. A message's `name` takes
   * the place of its role in the prompt, so the separator can ride in front of that.
   */
  #continuing(stored: WebLlmMessage[], next: WebLlmMessage): WebLlmMessage[] {
    if (!this.#model || next.role !== 'user') return [...stored, next];
    const { separators, userRole } = this.#model;
    const replyIndex = stored.filter(({ role }) => role !== 'system').length - 1;
    return [...stored, { ...next, name: separators[replyIndex % separators.length] + userRole }];
  }

  /** WebLLM streams the start of a template's stop string before it knows that it is one. */
  #settledLength(text: string): number {
    let length = text.length;
    for (const stop of this.#model?.stopStrings ?? []) {
      for (let size = 1; size < stop.length; size++) {
        if (text.endsWith(stop.slice(0, size))) length = Math.min(length, text.length - size);
      }
    }
    return length;
  }

  async #read(request: WebLlmRequest, signal: AbortSignal, onText: (text: string) => void): Promise<Reply> {
    const reply: Reply = { text: '', reasons: [], usage: undefined };
    const chunks = (await this.#engine.chat.completions.create(request))[Symbol.asyncIterator]();
    const interrupt = () => void this.#engine.interruptGenerate();
    try {
      // A stream takes the lock at its first read, so one that is never read computes nothing.
      if (signal.aborted) return reply;
      signal.addEventListener('abort', interrupt);
      for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
        const [choice] = next.value.choices;
        reply.usage = next.value.usage ?? reply.usage;
        if (choice?.delta.tool_calls?.length) reply.reasons.push('a native tool call');
        if (choice?.delta.content && reply.reasons.length) reply.reasons.push('more text');
        if (choice?.finish_reason) reply.reasons.push(choice.finish_reason);
        reply.text += choice?.delta.content ?? '';
        // An interrupt that came before the stream had the lock is forgotten.
        if (signal.aborted && !reply.reasons.length) interrupt();
        if (!signal.aborted) onText(reply.text);
      }
      return reply;
    } finally {
      signal.removeEventListener('abort', interrupt);
      await chunks.return?.();
    }
  }
}

function grammarError(cause?: unknown): TabsideError {
  return new TabsideError('INVALID_SCHEMA', 'WebLLM rejected the grammar for this schema.', cause ? { cause } : {});
}

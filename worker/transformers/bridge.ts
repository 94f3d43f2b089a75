import type { Bridge, Chunk, EngineInfo, Finish, LoadSpec, Progress, Request } from '../bridge.ts';
import type { Context } from '../peer.ts';
import { Grammars } from '../shared/xgrammar.ts';
import { type Loaded, load } from './load.ts';
import { encodeWithMedia, type MediaPart } from './media.ts';
import { Reply } from './reply.ts';
import { SAMPLING } from './sampler.ts';
import type { Prompt } from './sequence.ts';

/**
 * Transformers.js, used for its models, tokenizers and processors. The decode loop is our own (reply.ts).
 *
 * Settings:
 * - `files`: the folder's manifest, a `sha256` and `size` for each path
 * - `chatTemplate`: Jinja source to use instead of the model's
 * - `contextWindow`: the default context size, if the model reads that much
 * - `minGpuMemoryMb`: fail before fetching weights unless the GPU has this much
 * - `drafts: false`: no guessing
 */
export class TransformersBridge implements Bridge {
  #loaded!: Loaded;
  #grammars!: Grammars;

  async load(spec: LoadSpec, context: Context<Progress>): Promise<EngineInfo> {
    this.#grammars = new Grammars(spec.vendorUrl);
    this.#loaded = await load(spec, context);
    const { runtime, decoder, template, senses } = this.#loaded;
    return {
      engine: 'transformers',
      model: spec.source as string,
      backend: runtime.backend,
      threads: runtime.threads,
      contextSize: decoder.contextSize,
      capabilities: ['grammar', 'prefix', 'score', 'count', 'limit', ...(senses?.kinds ?? [])],
      sampling: SAMPLING,
      controlTokens: decoder.vocabulary.controlTokens(template.source),
      chatTemplate: template.source,
      replyOpening: template.replyOpening,
    };
  }

  async stream(request: Request, context: Context<Chunk>): Promise<Finish> {
    const { decoder, template } = this.#loaded;
    const prompt = await this.#encode(template.render(request), request);
    const inputTokens = prompt.tokens.length;
    if (inputTokens >= decoder.contextSize)
      return { reason: 'contextInput', inputTokens, cachedTokens: 0, outputTokens: 0 };
    const matcher = request.grammar === undefined ? undefined : await this.#grammars.start(request.grammar);
    try {
      return await new Reply(decoder, request, prompt, matcher, context).run();
    } finally {
      matcher?.dispose();
    }
  }

  async count(request: Request): Promise<number> {
    return (await this.#encode(this.#loaded.template.render(request), request)).tokens.length;
  }

  async prepare(request: Request, { signal }: Context<never>): Promise<void> {
    const { decoder, template } = this.#loaded;
    const prompt = await this.#encode(template.renderAhead(request), request);
    if (!prompt.tokens.length || prompt.tokens.length >= decoder.contextSize) return;
    if (request.grammar !== undefined) (await this.#grammars.start(request.grammar)).dispose();
    const cached = await decoder.sequence.begin(prompt);
    if (cached < prompt.tokens.length) await decoder.sequence.read(prompt.tokens, [], signal);
  }

  /** Ending the worker frees the model, its memory and its GPU device. */
  async close(): Promise<void> {}

  async #encode(text: string, { messages }: Request): Promise<Prompt & { text: string }> {
    const { runtime, decoder, senses } = this.#loaded;
    const media = messages
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .filter((part): part is MediaPart => part.type !== 'text');
    if (senses && media.length) return { text, ...(await encodeWithMedia(runtime.library, senses, text, media)) };
    return { text, tokens: decoder.vocabulary.encode(text) };
  }
}

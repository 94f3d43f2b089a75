/**
 * A WebLLM engine that the application owns. Loading the bridge reserves the engine, and closing it
 * gives the engine back once its stream has drained. The engine is never loaded or unloaded here.
 */
import type { Bridge, Chunk, EngineInfo, Finish, LoadSpec, Progress, Request } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { WebLlmChat } from '../webllm/chat.ts';
import { PLACEHOLDER, SAMPLING } from '../webllm/request.ts';
import type { WebLlmEngine } from '../webllm/types.ts';

/** The model is unknown, so these are the turn markers of every family in WebLLM's catalogue. */
const CONTROL_TOKENS = `<|im_start|> <|im_end|> <|endoftext|> <|begin_of_text|> <|end_of_text|> <|start_header_id|>
  <|end_header_id|> <|eot_id|> <|eom_id|> <|system|> <|user|> <|assistant|> <|end|> <start_of_turn> <end_of_turn>
  <|turn> <turn|> <bos> <eos> <s> </s> [INST] [/INST] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] <<SYS>> <</SYS>>
  <｜User｜> <｜Assistant｜> <｜begin▁of▁sentence｜> <｜end▁of▁sentence｜> <human>: <bot>:`.split(/\s+/);

interface Shared {
  chat: WebLlmChat;
  /** Resolves when the present holder gives the engine back. */
  reservation: Promise<void> | undefined;
}

const engines = new WeakMap<WebLlmEngine, Shared>();

const whenAborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));

class BorrowedEngine implements Bridge {
  readonly #closed = new AbortController();
  #chat!: WebLlmChat;
  #drained: Promise<unknown> = Promise.resolve();

  /** With `settings.wait`, waits its turn instead of failing. */
  async load({ object, settings }: LoadSpec, { signal }: Context<Progress>): Promise<EngineInfo> {
    const engine = object as WebLlmEngine;
    if (typeof engine?.chat?.completions?.create !== 'function' || typeof engine.interruptGenerate !== 'function') {
      throw new TabsideError('INVALID_OPTION', '`engine` must be a WebLLM engine. Await CreateMLCEngine() first.');
    }
    const shared = engines.get(engine) ?? { chat: new WebLlmChat(engine), reservation: undefined };
    engines.set(engine, shared);
    while (shared.reservation) {
      if (!settings?.wait) throw new TabsideError('MODEL_BUSY', 'Another run is using this WebLLM engine.');
      await Promise.race([shared.reservation, whenAborted(signal)]);
      signal.throwIfAborted();
    }
    shared.reservation = whenAborted(this.#closed.signal).then(async () => {
      await this.#drained;
      shared.reservation = undefined;
    });
    this.#chat = shared.chat;
    return {
      engine: 'webllm',
      model: 'application-owned',
      backend: 'webgpu',
      threads: null,
      contextSize: null,
      capabilities: ['grammar', 'limit', 'exactReuse', 'image'],
      sampling: SAMPLING,
      controlTokens: [...CONTROL_TOKENS, PLACEHOLDER],
      chatTemplate: null,
      replyOpening: null,
    };
  }

  /** A cancelled call does not wait for the drain: if the application ends its worker, that never comes. */
  async stream(request: Request, { signal, emit }: Context<Chunk>): Promise<Finish> {
    const stop = AbortSignal.any([signal, this.#closed.signal]);
    const running = this.#drained.then(() => this.#chat.stream(request, { signal: stop, emit }));
    this.#drained = running.catch(() => {});
    const finish = await Promise.race([running, whenAborted(stop)]);
    return finish ?? { reason: 'cancelled', inputTokens: null, cachedTokens: null, outputTokens: null };
  }

  async close(): Promise<void> {
    this.#closed.abort();
  }
}

export const createBridge = (): Bridge => new BorrowedEngine();

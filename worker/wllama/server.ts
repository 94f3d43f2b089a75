/**
 * llama.cpp's server, inside wllama's worker.
 *
 * Requests go through wllama's private `proxy`, which is why its version is pinned. Its public calls
 * cannot send media with a raw prompt, and drop the token count from a refusal.
 */
import type * as Library from '@wllama/wllama/esm/index.js';
import type { ProxyToWorker } from '@wllama/wllama/esm/worker.js';
import { TabsideError } from '../errors.ts';
import { invalidModel } from './gguf.ts';
import type { CreateWllama } from './runtime.ts';

export interface Prompt {
  text: string;
  /** One for each media marker in `text`. */
  media: Uint8Array[];
}

/** A sampled token, or the end of the reply. */
export interface Step {
  choices: [
    {
      text: string;
      finish_reason: 'stop' | 'length' | null;
      logprobs: { content: { top_logprobs: { token: string; logprob: number }[] }[] } | null;
    },
  ];
  timings?: { cache_n: number; predicted_n: number };
}

interface Polled {
  has_more: boolean;
  is_error: boolean;
  data_json: string;
}

const UNREADABLE: Step = { choices: [{ text: '\ufffd', finish_reason: null, logprobs: null }] };

type Action = Parameters<ProxyToWorker['wllamaAction']>[1];
const OUT_OF_MEMORY = /alloc|out of memory|memory access/i;
const KEPT_ERRORS = 3;
/** ggml reads this as errors only, and the server as a few lines for each request. */
const LOG_LEVEL = 4;

export class Server {
  readonly wllama: Library.Wllama;
  /** llama.cpp saves each prompt that another displaces, to reuse it later. This is their size. */
  savedBytes = 0;
  /** llama.cpp gives its reasons only in its log. */
  #errors: string[] = [];
  readonly #waiting = new Set<(error: unknown) => void>();

  constructor(create: CreateWllama) {
    this.wllama = create(
      (entry) => this.#logInfo(entry),
      (entry) => this.#logError(entry),
    );
  }

  /** Stands for an image or a sound in a prompt. Each server draws its own. */
  get mediaMarker(): string {
    return (this.wllama.getLoadedContextInfo() as unknown as { media_marker: string }).media_marker;
  }

  async load(blobs: Blob[], name: string, params: Library.LoadModelParams, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', () => this.#rejectWaiting(signal.reason));
    const cause = await this.#watch(this.wllama.loadModel(blobs, { ...params, log_level: LOG_LEVEL })).catch(
      (error: unknown) => error,
    );
    signal?.throwIfAborted();
    if (this.wllama.isModelLoaded() && this.wllama.getLoadedContextInfo().n_vocab) return;
    if (cause instanceof TabsideError) throw cause;
    const log = this.#errors.join(' ');
    // A GPU that fails to start is logged just as a bad file is.
    if (params.n_gpu_layers !== 0 || OUT_OF_MEMORY.test(log) || !/load|gguf/i.test(log)) throw this.#crashed(cause);
    throw invalidModel(name, `cannot be loaded by llama.cpp: ${log}`);
  }

  /**
   * The engine computes only while a step is awaited: one batch of the prompt, or one token. Leaving the
   * loop frees it and keeps what it has read. Ends early when the signal fires.
   */
  async *complete(prompt: Prompt, options: object, signal?: AbortSignal): AsyncGenerator<Step, void> {
    this.#errors = [];
    const data_json = JSON.stringify({
      ...options,
      prompt: prompt.text.toWellFormed(),
      stream: true,
      timings_per_token: true,
    });
    const request = { _name: 'cmpl_req', is_chat: false, is_asr: false, data_json, files: prompt.media } as const;
    const { req_id } = await this.#act<{ req_id: number }>('completion', request);
    let running = true;
    try {
      while (running && !signal?.aborted) {
        running = false;
        const result = await this.#poll(req_id);
        running = result.has_more;
        const data = JSON.parse(result.data_json || 'null');
        if (result.is_error)
          throw new TabsideError('ENGINE_ERROR', `wllama: ${data.message} ${this.#errors[0] ?? ''}`.trim(), {
            details: data,
          });
        if (data) yield data;
      }
    } finally {
      if (running) await this.#act('cancel', { _name: 'cncl_req', req_id });
    }
  }

  /**
   * There is no tokenize call, but a prompt that is too long is refused with its exact length, before
   * anything is computed or forgotten. Each copy of `padToken`, a special token, adds exactly one.
   */
  async count(prompt: Prompt, padToken: string): Promise<number> {
    // llama.cpp rounds the context up to a multiple of 256.
    const padding = Math.ceil(this.wllama.getLoadedContextInfo().n_ctx / 256) * 256;
    try {
      for await (const _ of this.complete({ ...prompt, text: prompt.text + padToken.repeat(padding) }, {})) break;
    } catch (error) {
      if (!(error instanceof TabsideError && error.details.n_prompt_tokens)) throw error;
      return Number(error.details.n_prompt_tokens) - padding;
    }
    throw new TabsideError('ENGINE_ERROR', 'wllama accepted a prompt that is longer than its context.');
  }

  /** wllama throws on a token that is not valid UTF-8. Only that step is lost: the request goes on. */
  async #poll(req_id: number): Promise<Polled> {
    try {
      return await this.#act<Polled>('get_result', { _name: 'gres_req', req_id });
    } catch (error) {
      if (!this.#errors.some((line) => line.includes('type_error.316'))) throw error;
      this.#errors = [];
      return { has_more: true, is_error: false, data_json: JSON.stringify(UNREADABLE) };
    }
  }

  async #act<Result>(name: string, body: Action): Promise<Result> {
    const { proxy } = this.wllama as unknown as { proxy: ProxyToWorker };
    try {
      return (await this.#watch(proxy.wllamaAction(name, body))) as Result;
    } catch (cause) {
      throw this.#crashed(cause);
    }
  }

  /** wllama only logs an error in its worker, and would leave the call waiting. */
  #watch<T>(call: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      call.then(resolve, reject).finally(() => this.#waiting.delete(reject));
    });
  }

  #logInfo(entry: unknown): void {
    const mebibytes = /cache state: \d+ prompts, ([\d.]+) MiB/.exec(String(entry))?.[1];
    if (mebibytes) this.savedBytes = Number(mebibytes) * 2 ** 20;
  }

  #logError(entry: unknown): void {
    if (entry instanceof Event) {
      entry.preventDefault();
      const blocked = "wllama's worker could not start. A content security policy must allow worker-src 'self' blob:.";
      const { message } = entry as ErrorEvent;
      this.#rejectWaiting(message ? new Error(message) : new TabsideError('PLATFORM_UNSUPPORTED', blocked));
    } else if (this.#errors.length < KEPT_ERRORS && !String(entry).startsWith('Stack trace'))
      this.#errors.push(String(entry).trim());
  }

  #rejectWaiting(error: unknown): void {
    for (const reject of this.#waiting) reject(error);
  }

  #crashed(cause: unknown): TabsideError {
    const why = [...this.#errors, cause instanceof Error ? cause.message : (cause ?? '')].join(' ').trim();
    const message = `wllama stopped (${why}). If it ran out of memory, load a smaller model or lower contextSize.`;
    return new TabsideError('ENGINE_CRASHED', message, { cause });
  }
}

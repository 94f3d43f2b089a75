/**
 * The engine contract, as a bridge sees it. `py/tabside/_engine/protocol.py` is the other side.
 *
 * A bridge converts formats and errors and owns the chat template and tokenizer. It sets no policy.
 * Its calls never overlap, except that `close` may come at any time.
 */
import type { Context } from './peer.ts';
import type { Json } from './protocol.ts';

export interface Bridge {
  /** Rejects if the signal fires. After a failure the host calls `close`. */
  load(spec: LoadSpec, context: LoadContext): Promise<EngineInfo>;
  /** When the signal fires, stops computing and resolves with the reason `cancelled`. */
  stream(request: Request, context: Context<Chunk>): Promise<Finish>;
  /** The tokens in the request's prompt. Required with the `count` capability. */
  count?(request: Request): Promise<number | null>;
  /** Processes the prompt ahead of need. An empty last message stands for text yet to be typed. */
  prepare?(request: Request, context: Context<never>): Promise<void>;
  close(): Promise<void>;
}

export interface LoadSpec {
  /** An absolute URL, or the engine's own id for a model. */
  source?: string;
  /** Something that the application owns: a `File`, an engine. */
  object?: unknown;
  backend?: 'auto' | 'webgpu' | 'wasm';
  dtype?: string;
  contextSize?: number;
  numThreads?: number;
  sha256?: string;
  /** What only this bridge understands. */
  settings?: Record<string, Json>;
  /** Where the engines' own files are, laid out as on an npm CDN. See vendor.ts. */
  vendorUrl: string;
  /** A head start on a guess, which may fetch no file of the model's. `shared/download.ts` sees to that. */
  storedOnly?: boolean;
}

export type LoadContext = Context<Progress> & Pick<LoadSpec, 'storedOnly'>;

/** The context size where the caller names none and the engine lets us choose. */
export const DEFAULT_CONTEXT_SIZE = 2048;

/** Bytes and fraction cover the whole model, not one file. What is unknown is null. */
export interface Progress {
  phase: 'fetch' | 'init';
  file: string | null;
  loadedBytes: number | null;
  totalBytes: number | null;
  fraction: number | null;
}

export interface EngineInfo {
  engine: string;
  model: string;
  backend: string | null;
  threads: number | null;
  contextSize: number | null;
  capabilities: Capability[];
  /** The sampling settings that take effect. */
  sampling: (keyof Sampling)[];
  /** Text that the tokenizer would read as a control token. Python breaks it up in messages. */
  controlTokens: string[];
  /** The chat template's source, where the bridge renders it. Model profiles are matched on it. */
  chatTemplate: string | null;
  /** What the template writes after a user's text, for each value of `reasoning`. */
  replyOpening: { default: string; on: string; off: string } | null;
}

export type Capability =
  | 'grammar' // takes `grammar`
  | 'schema' // takes `schema`
  | 'prefix' // takes `prefix`
  | 'score' // takes `topTokens`
  | 'count' // has `count`
  | 'limit' // takes `maxTokens`
  | 'tools' // takes `tools` and typed tool history, and emits `toolCall`
  | 'reasoning' // takes `reasoning` although it has no `replyOpening`
  | 'exactReuse' // keeps its cache only if a request is the last one, its reply and one more message
  | 'image'
  | 'audio';

export interface Sampling {
  temperature?: number;
  topP?: number;
  topK?: number;
  minP?: number;
  repetitionPenalty?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  seed?: number;
}

export type Part = { type: 'text'; text: string } | { type: 'image' | 'audio'; mimeType: string; blob: Blob };

/** A system message comes only first. Tool history is typed only in a request that has `tools`. */
export type ChatMessage =
  | { role: 'system'; content: string }
  | { role: 'user'; content: string | Part[] }
  | { role: 'assistant'; content: string; toolCalls?: { id: string; name: string; arguments: Json }[] }
  | { role: 'tool'; content: string; callId: string; name: string; isError: boolean };

export interface Request {
  messages: ChatMessage[];
  /** For the engine's own tool support, or for a chat template that has some. */
  tools?: { name: string; description: string; parameters: Json }[];
  reasoning?: boolean;
  sampling: Sampling;
  maxTokens?: number;
  /** The start of the reply: part of the prompt, not of the output or of `grammar`. */
  prefix?: string;
  /**
   * GBNF, in the dialect that llama.cpp and xgrammar share, for the whole output. Text that it
   * leaves no choice about may be appended instead of sampled, and is emitted like any other.
   */
  grammar?: string;
  /** JSON Schema for the whole output. The prompt already describes it. */
  schema?: Json;
  /** Report this many of the likeliest first tokens, before any grammar or sampling setting. */
  topTokens?: number;
  /** Control tokens that must appear in the output as text. */
  keepTokens?: string[];
}

/** Text comes as deltas of whole characters. `arguments` is JSON text, and `id` is the engine's own. */
export type Chunk =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'toolCall'; id: string | null; name: string; arguments: string };

/** A count that the engine cannot give is null. */
export interface Finish {
  /** `contextInput`: the prompt did not fit and nothing ran. `context`: the window filled up. */
  reason: 'stop' | 'length' | 'context' | 'contextInput' | 'cancelled';
  /** The whole prompt, cached or not. */
  inputTokens: number | null;
  cachedTokens: number | null;
  /** With the end token, and with appended text that the model went on to read. */
  outputTokens: number | null;
  /** Each token's text and log-probability. */
  topTokens?: [text: string, logProbability: number][];
}

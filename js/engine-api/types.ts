export type Dtype = 'q4f16' | 'q4' | 'q8' | 'fp16' | 'fp32';
export type Backend = 'auto' | 'webgpu' | 'wasm';
export type EngineState = 'idle' | 'loading' | 'ready' | 'error' | 'disposed';

/** A repository on the hub. The default revision is `main`. */
export interface ModelRef {
  modelId: string;
  revision?: string;
}

export interface EngineCapabilities {
  supportsTools: boolean;
  supportsVision: boolean;
  supportsAudio: boolean;
  supportsThinking: boolean;
  contextWindow: number;
  thinkingTags?: ThinkingSplitOpts & { openTag: string; closeTag: string };
}

export interface ModelPreset {
  model: ModelRef;
  dtype: Dtype;
  backend: Backend;
  capabilities: EngineCapabilities;
  /** Writes the prompt instead of the model's own template. */
  chatTemplate?: (messages: readonly EngineMessage[]) => string;
}

export interface EngineHooks {
  /** Stands in for the hub's address, and has its layout: `BASE/MODEL_ID/resolve/REVISION/FILE`. */
  weightsBaseUrl?: string;
  /** Loading fails, before any weights are fetched, unless the GPU can provide this much. */
  minGpuMemoryMb?: number;
  onLoadProgress?: (progress: EngineLoadProgress) => void;
}

export type CreateEngineOpts = ModelPreset & EngineHooks;

/** Bytes cover the whole model. `totalBytes` is 0 until every file's size is known. */
export type EngineLoadProgress =
  | { phase: 'fetch'; file: string; loadedBytes: number; totalBytes: number }
  | { phase: 'init'; backend: Backend }
  | { phase: 'warmup'; tokensGenerated: number }
  | { phase: 'ready' };

export interface EngineEventMap {
  state: EngineState;
  load: EngineLoadProgress;
}

export interface EngineMediaPart {
  kind: 'image' | 'audio';
  data: Blob | ArrayBuffer;
  mimeType: string;
}

export interface EngineMessage {
  role: 'system' | 'user' | 'assistant';
  text: string;
  media?: readonly EngineMediaPart[];
}

export interface ToolSpec {
  type: 'function';
  function: { name: string; description: string; parameters: unknown };
}

export interface GenerateOpts {
  /** The default is 512. */
  maxNewTokens?: number;
  /** Without one, decoding is greedy. */
  temperature?: number;
  topP?: number;
  topK?: number;
  stop?: readonly string[];
  signal?: AbortSignal;
  tools?: readonly ToolSpec[];
  enableThinking?: boolean;
}

export type EngineEvent =
  | { kind: 'token'; text: string }
  | { kind: 'thinking'; text: string }
  | { kind: 'tool_call'; id: string; name: string; args: unknown }
  | { kind: 'usage'; promptTokens: number; outputTokens: number; decodeMs: number }
  | { kind: 'error'; message: string; recoverable: boolean; code?: string };

export interface Engine {
  readonly model: ModelRef;
  readonly state: EngineState;
  readonly capabilities: EngineCapabilities;
  /** Callers share one load, and one that failed can be tried again. */
  ensureReady(): Promise<void>;
  /** Returns the function that stops listening. */
  on<Name extends keyof EngineEventMap>(event: Name, listener: (value: EngineEventMap[Name]) => void): () => void;
  /** Ends with one `usage` or one `error`. Aborting, or leaving the loop, stops the model. */
  generate(messages: readonly EngineMessage[], opts?: GenerateOpts): AsyncIterable<EngineEvent>;
  dispose(): Promise<void>;
}

export interface ToolCallParseOpts {
  format?: 'qwen';
  generateId?: () => string;
}

export interface ThinkingSplitOpts {
  openTag?: string;
  closeTag?: string;
  /** The stream begins inside reasoning. */
  implicitOpen?: boolean;
  /** Markers to remove from the answer. */
  stripTokens?: readonly string[];
}

export interface ModelMessage {
  role: EngineMessage['role'] | 'tool';
  text?: string;
  toolCalls?: readonly { id: string; name: string; args: unknown; signature?: string }[];
  toolCallId?: string;
  name?: string;
  resultJson?: string;
}

export interface ModelRequest {
  messages: readonly ModelMessage[];
  tools: readonly ToolSpec[];
  toolUseEnabled: boolean;
  temperature?: number;
  topP?: number;
  topK?: number;
  reasoningEffort?: 'off' | 'low' | 'medium' | 'high';
}

export type ModelEvent =
  | { kind: 'text'; text: string }
  | Extract<EngineEvent, { kind: 'thinking' | 'tool_call' }>
  | { kind: 'usage'; usage: { promptTokens: number; outputTokens: number } }
  | { kind: 'error'; message: string; code?: string; retryable?: boolean };

export interface ModelClient {
  readonly id: string;
  readonly supportsTools: boolean;
  /** Ends with one `usage` or one `error`. */
  chat(request: ModelRequest, signal?: AbortSignal): AsyncIterable<ModelEvent>;
}

/** Chrome's Prompt API as version 156 has it. The published typings lack its tool classes. */

export interface NativeMessage {
  role: 'system' | 'user' | 'assistant';
  content: string | readonly { type: string; value: unknown }[];
  prefix?: boolean;
}

export interface NativeOptions {
  initialPrompts?: readonly NativeMessage[];
  expectedInputs?: readonly { type: string; languages?: readonly string[] }[];
  expectedOutputs?: readonly { type: string; languages?: readonly string[] }[];
  tools?: readonly { name: string; description: string; inputSchema: object }[];
  signal?: AbortSignal;
  monitor?(monitor: EventTarget): void;
  [option: string]: unknown;
}

export interface NativeCall {
  callID?: unknown;
  name: unknown;
  arguments: unknown;
}

export type NativeChunk = string | { type: string; value: unknown };

/** A session that the application supplies needs only the first two members. */
export interface NativeSession extends Partial<EventTarget> {
  promptStreaming(
    input: string | readonly NativeMessage[],
    options: object,
  ): ReadableStream<unknown> | Promise<ReadableStream<unknown>>;
  destroy(): void | Promise<void>;
  clone?(options: { signal: AbortSignal }): Promise<NativeSession>;
  measureContextUsage?(input: string | readonly NativeMessage[], options: object): Promise<number>;
  contextUsage?: number;
  contextWindow?: number;
}

/** What `transformRequest` returns: the native prompt, as the application wants it sent. */
export interface NativePrompt {
  messages: string | readonly NativeMessage[];
  options?: { responseConstraint?: unknown; [option: string]: unknown };
  sessionOptions?: NativeOptions;
}

export type CreateSession = (options: NativeOptions) => Promise<NativeSession>;

export interface PromptApi {
  LanguageModel?: { availability(options: NativeOptions): Promise<unknown>; create: CreateSession };
  LanguageModelToolCall?: new (fields: object) => object;
  LanguageModelToolSuccess?: new (fields: object) => object;
  LanguageModelToolError?: new (fields: object) => object;
}

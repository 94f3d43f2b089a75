/** The part of WebLLM's API that tabside uses. Its direct and worker engines both fit, with no import. */
export interface WebLlmEngine {
  chat: { completions: { create(request: WebLlmRequest): Promise<AsyncIterable<WebLlmChunk>> } };
  interruptGenerate(): void | Promise<void>;
}

export type WebLlmPart = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } };

export type WebLlmMessage =
  | { role: 'system'; content: string }
  | { role: 'user'; content: string | WebLlmPart[]; name?: string }
  | { role: 'assistant'; content: string };

export interface WebLlmRequest {
  messages: WebLlmMessage[];
  stream: true;
  stream_options: { include_usage: true };
  response_format?: { type: 'grammar'; grammar: string };
  max_tokens?: number;
  temperature?: number;
  top_p?: number;
  repetition_penalty?: number;
  presence_penalty?: number;
  frequency_penalty?: number;
  seed?: number;
  extra_body?: { enable_thinking: false };
}

export interface WebLlmChunk {
  choices: { delta: { content?: string | null; tool_calls?: unknown[] }; finish_reason?: string | null }[];
  usage?: { prompt_tokens: number; completion_tokens: number };
}

/** Python writes Chrome's messages itself. What JSON cannot hold is put in here. */
import type { Objects } from '../objects.ts';
import type { NativeMessage, PromptApi } from './api.ts';

type WirePart =
  | { type: 'text'; value: string }
  | { type: 'image' | 'audio'; value: number }
  | { type: 'tool-call' | 'tool-response'; value: object };

export interface WireMessage {
  role: NativeMessage['role'];
  content: string | WirePart[];
}

export function toNative(messages: WireMessage[], objects: Objects): NativeMessage[] {
  return messages.map(({ role, content }) => ({
    role,
    content:
      typeof content === 'string' ? content : content.map((part) => ({ ...part, value: nativeValue(part, objects) })),
  }));
}

function nativeValue({ type, value }: WirePart, objects: Objects): unknown {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return objects.get(value);
  const api = globalThis as PromptApi as Required<PromptApi>;
  if (type === 'tool-call') return new api.LanguageModelToolCall(value);
  return 'errorMessage' in value ? new api.LanguageModelToolError(value) : new api.LanguageModelToolSuccess(value);
}

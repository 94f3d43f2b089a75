/** What the React and Angular bindings have in common. */
import type { ExposedComponent } from '../components.ts';
import type { Infer, Schema } from '../schema.ts';
import type { Chat } from './chat.ts';
import type { Source } from './source.ts';
import type { ChatOptions, ChatTool, ModelOptions, NamedTool } from './types.ts';

export type TextChatOptions = Omit<ChatOptions, 'schema' | 'structuredOutput' | 'components'>;
export type StructuredChatOptions<S extends Schema> = TextChatOptions & { schema: S };
export type UiChatOptions = TextChatOptions & { components: readonly ExposedComponent[] };

export interface ToolOptions<S extends Schema = Schema> {
  name: string;
  description: string;
  /** Without one, the tool takes no arguments. */
  schema?: S;
  // biome-ignore lint/suspicious/noExplicitAny: JSON Schema gives arguments no type, and users should not need a cast
  handler(input: Infer<S, any>, signal: AbortSignal): unknown;
  needsApproval?: ChatTool<S>['needsApproval'];
}

/** A provider's model, which its chats share. */
export interface Provided {
  options: ModelOptions;
  source: Source;
}

export function createTool<S extends Schema>({ schema, handler, ...rest }: ToolOptions<S>): NamedTool<S> {
  return { ...rest, inputSchema: schema, execute: (input, { signal }) => handler(input, signal) };
}

/** A chat that names no model takes its provider's. */
export function configureChat<Content>(chat: Chat<Content>, options: ChatOptions, provided: Provided | null): void {
  const inherited = options.model || options.transport ? null : provided;
  chat.options = { ...options, ...inherited?.options };
  chat.shared = inherited?.source;
}

export function actionsOf<Content>(chat: Chat<Content>) {
  const { send, retry, stop, approve, deny, load, clear, save, restore } = chat;
  return { sendMessage: send, retry, reload: retry, stop, approve, deny, load, clear, save, restore };
}

export type ChatActions<Content> = ReturnType<typeof actionsOf<Content>>;

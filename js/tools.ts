import type { Json } from '../worker/protocol.ts';
import type { ChatTool } from './chat/types.ts';
import type { Infer, Schema } from './schema.ts';
import type { ToolMessage } from './types.ts';

export interface ToolContext {
  /** Fires when the generation is cancelled or fails. */
  signal: AbortSignal;
  callId: string;
  roundIndex: number;
}

// biome-ignore lint/suspicious/noExplicitAny: JSON Schema gives arguments no type, and users should not need a cast
type Untyped = any;

export interface Tool<S extends Schema = Schema> {
  description?: string;
  /** Without one, the tool takes no arguments. */
  inputSchema?: S | undefined;
  /** Gets validated arguments and returns JSON. Without it the tool is manual. */
  execute?(args: Infer<S, Untyped>, context: ToolContext): unknown;
}

/** Gives `execute` the argument type of `inputSchema`. The tool's name is its key in `tools`. */
export function defineTool<S extends Schema>(tool: ChatTool<S>): ChatTool<S> {
  return tool;
}

/** The message that answers a manual tool call. */
export function toolResult(call: { id: string }, output: unknown): ToolMessage {
  return { role: 'tool', callId: call.id, status: 'completed', output: (output ?? null) as Json };
}

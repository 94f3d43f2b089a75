/** The data of the model API. Python has the same names and tags in snake_case. */
import type { Sampling } from '../worker/bridge.ts';
import type { Json } from '../worker/protocol.ts';
import type { ExposedComponent } from './components.ts';
import type { MediaOptions, MediaPart } from './media.ts';
import type { Schema } from './schema.ts';
import type { Tool } from './tools.ts';

export type { Json, Sampling };

/** Kept in history, and shown to no model. */
interface Annotations {
  id?: string;
  createdAt?: string;
  metadata?: Json;
}

export type TextPart = { type: 'text'; text: string };
export type AssistantPart =
  TextPart | { type: 'reasoning'; text: string } | { type: 'toolCall'; id: string; name: string; arguments: Json };

export type ToolMessage = Annotations & { role: 'tool'; callId: string } & (
    | { status: 'completed'; output: Json }
    | { status: 'failed' | 'invalidArguments' | 'unknownTool'; error: { message: string } }
    | { status: 'notExecuted' | 'outcomeUnknown' }
  );

export type Message =
  | (Annotations & { role: 'system'; content: string })
  | (Annotations & { role: 'user'; content: string | readonly (TextPart | MediaPart)[] })
  | (Annotations & { role: 'assistant'; content: string | readonly AssistantPart[] })
  | ToolMessage;

/** A call whose arguments have been validated and converted. */
export interface ToolCall {
  id: string;
  name: string;
  arguments: unknown;
}

export type GenerationEvent = { roundIndex: number } & (
  | { type: 'roundStart' }
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  | { type: 'partial'; value: Json; patches: Patch[] }
  | { type: 'toolCall'; call: ToolCall }
  | { type: 'toolStart'; call: ToolCall }
  | { type: 'toolCancel'; call: ToolCall }
  | { type: 'toolResult'; call: ToolCall; output: Json }
  | { type: 'toolError'; call: ToolCall; error: unknown }
  | {
      type: 'toolValidationError';
      request: { id: string; name: string; arguments: string };
      error: { code: 'unknownTool' | 'invalidArguments'; message: string };
    }
);

export type Path = (string | number)[];
export type Patch = ['set', Path, Json] | ['append', Path, string] | ['close', Path];

type Listener<Type> = (event: Extract<GenerationEvent, { type: Type }>) => void;

/** Notifications. They do not hold up the model; one that throws cancels the generation and fails it. */
export interface Listeners {
  onText?: (text: string) => void;
  onReasoning?: (text: string) => void;
  /** The structured answer so far. Subtrees that did not change are the same objects as last time. */
  onPartial?: (value: Json) => void;
  onRoundStart?: Listener<'roundStart'>;
  onToolCall?: Listener<'toolCall'>;
  onToolStart?: Listener<'toolStart'>;
  onToolResult?: Listener<'toolResult'>;
  onToolError?: Listener<'toolError'>;
  onToolCancel?: Listener<'toolCancel'>;
  onToolValidationError?: Listener<'toolValidationError'>;
}

/** The current user turn, frozen at every depth. */
export interface PhaseContext {
  readonly threadId: string;
  readonly runId: string;
  readonly userMessage: { readonly id: string | null; readonly content: Json };
  readonly completedCalls: readonly {
    readonly callId: string;
    readonly name: string;
    readonly arguments: Json;
    readonly result: { readonly type: 'success' | 'error'; readonly text: string };
  }[];
}

export type Phase = { type: 'tool'; name: string } | { type: 'finalize' };

export interface GenerateOptions<S extends Schema = Schema> extends Sampling, Listeners {
  signal?: AbortSignal;
  maxRounds?: number;
  maxTokensPerRound?: number;
  reasoning?: boolean;
  stopStrings?: readonly string[];
  stopWhen?: (context: { messages: Message[]; rounds: Round[]; latestRound: Round }) => boolean | Promise<boolean>;
  tools?: Record<string, Tool>;
  toolChoice?: 'auto' | 'required' | 'none' | { name: string };
  toolPhase?: (context: PhaseContext) => Phase;
  toolExecution?: 'sequential' | 'parallel';
  toolExecutionTiming?: 'immediate' | 'afterGeneration';
  toolErrorBehavior?: 'continue' | 'stop';
  maxConcurrentTools?: number;
  structuredOutput?: { schema: S; maxCorrectionAttempts?: number };
  components?: readonly ExposedComponent[];
  media?: MediaOptions;
}

export interface Round {
  roundIndex: number;
  text: string;
  newMessages: Message[];
}

export interface PartialResult {
  /** The latest round's text. */
  text: string;
  newMessages: Message[];
  rounds: Round[];
}

export type StopReason =
  'complete' | 'toolCalls' | 'maxRounds' | 'stopCondition' | 'maxTokens' | 'cancelled' | 'contextLimit' | 'stopString';

/** A count that the engine cannot give is null. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  cachedInputTokens: number | null;
}

export interface GenerationResult<Output = unknown> extends PartialResult {
  stopReason: StopReason;
  usage: Usage;
  durationMs: number;
  toolCalls: ToolCall[];
  /** Absent unless the answer is whole and valid. */
  output?: Output;
  contextLimit: { phase: 'input' | 'generation'; capacityTokens: number | null; inputTokens: number | null } | null;
  warnings: { code: 'UNSUPPORTED_SETTING'; option: string; message: string }[];
}

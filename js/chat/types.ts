import type { TabsideError } from '../../worker/errors.ts';
import type { LoadOptions, LoadProgress, ModelSource } from '../load.ts';
import type { LanguageModel } from '../model.ts';
import type { Infer, Schema } from '../schema.ts';
import type { Tool } from '../tools.ts';
import type { GenerateOptions, GenerationResult, Json, Listeners, Message } from '../types.ts';

export interface ChatTool<S extends Schema = Schema> extends Tool<S> {
  /** Such a call waits in `approvals` for `approve` or `deny`. */
  needsApproval?: boolean | undefined | { when(args: Infer<S, never>): boolean | Promise<boolean> }['when'];
}

export type NamedTool<S extends Schema = Schema> = ChatTool<S> & { name: string };

type Loadable = LanguageModel | ModelSource;
type Loader = (options: LoadOptions) => Loadable | Promise<Loadable>;

export interface ModelOptions {
  /** A model, what `loadLanguageModel` takes, `'auto'`, or a function that gives one. It loads on first need. */
  model?: Loadable | Loader | undefined;
  /** Another name for `model`. */
  transport?: Loadable | Loader | undefined;
  loadOptions?: Omit<LoadOptions, 'onProgress' | 'signal'> | undefined;
}

export interface ChatOptions<S extends Schema = Schema>
  extends ModelOptions,
    Omit<GenerateOptions<S>, keyof Listeners | 'signal' | 'tools'> {
  system?: string | undefined;
  tools?: Record<string, ChatTool> | readonly NamedTool[];
  /** Short for `structuredOutput: { schema }`. */
  schema?: S;
  /** A chat to begin from, as `save` gave it or as JSON text. It is read once. */
  saved?: SavedChat | string | null | undefined;
}

export type UserContent = Extract<Message, { role: 'user' }>['content'];

export interface ChatToolCall {
  readonly id: string;
  readonly name: string;
  /** As the model wrote them. */
  readonly arguments: Json;
  /** A `skipped` call never ran. An `interrupted` one began, and its outcome is unknown. */
  readonly status:
    | 'pending'
    | 'asking'
    | 'running'
    | 'completed'
    | 'failed'
    | 'denied'
    | 'invalid'
    | 'skipped'
    | 'interrupted';
  readonly output?: Json;
  readonly error?: string;
}

/** A place in a generated interface. Only a `ready` node may be mounted; the props of others are unchecked. */
export interface UiNode {
  readonly name: string;
  readonly status: 'pending' | 'ready' | 'invalid';
  readonly props: Readonly<Record<string, unknown>>;
  readonly children?: string | readonly UiNode[];
}

export interface UserMessage {
  readonly id: string;
  readonly role: 'user';
  readonly createdAt: string;
  /** A `refused` request could not be given to the model, which is not shown it again. */
  readonly status: 'sent' | 'refused';
  readonly content: UserContent;
}

/** One round of the model's: its tool calls, or its answer. */
export interface AssistantMessage<Content = string> {
  readonly id: string;
  readonly role: 'assistant';
  readonly createdAt: string;
  readonly status: 'streaming' | 'complete' | 'truncated' | 'stopped' | 'failed';
  readonly text: string;
  readonly reasoning: string;
  readonly toolCalls: readonly ChatToolCall[];
  /** The text so far; or, with a schema or components, the answer once it is whole and valid. */
  readonly content?: Content;
  /** With a schema, the unchecked answer so far. */
  readonly partial?: Json;
  /** With components, the tree so far. */
  readonly ui?: readonly UiNode[];
}

export type ChatMessage<Content = string> = UserMessage | AssistantMessage<Content>;

export interface SavedChat {
  version: 1;
  messages: (UserMessage | Omit<AssistantMessage, 'content' | 'partial' | 'ui'>)[];
}

export interface ChatRun extends Pick<GenerationResult, 'stopReason' | 'usage' | 'durationMs' | 'warnings'> {
  firstTokenMs: number | null;
}

/** A frozen snapshot. Whatever did not change is the same object in the next one. */
export interface ChatState<Content = string> {
  readonly messages: readonly ChatMessage<Content>[];
  readonly lastAssistantMessage: AssistantMessage<Content> | undefined;
  /** The calls that wait for `approve` or `deny`. */
  readonly approvals: readonly ChatToolCall[];
  readonly status: 'idle' | 'restoring' | 'loading' | 'running';
  /** While the model loads. */
  readonly progress: LoadProgress | undefined;
  /** Why the latest action failed. */
  readonly error: TabsideError | undefined;
  readonly lastRun: ChatRun | undefined;
}

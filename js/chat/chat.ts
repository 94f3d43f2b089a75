import { TabsideError } from '../../worker/errors.ts';
import { HISTORY, isRecord, toJson } from '../json.ts';
import type { LanguageModel } from '../model.ts';
import { runtime } from '../runtime.ts';
import type { Infer, Schema } from '../schema.ts';
import { Scope } from '../scope.ts';
import type { Patch, Path } from '../types.ts';
import { describeChat } from './describe.ts';
import { Source } from './source.ts';
import { Store } from './store.ts';
import type { ChatOptions, ChatRun, ChatState, SavedChat, UserContent, UserMessage } from './types.ts';

type WirePatch = Patch | ['convert', Path, number];
type ContentOf<S> = [S] extends [never] ? string : Infer<S>;
type Decision = boolean | string;

/**
 * A conversation. The page holds its messages, and Python says what happens to them.
 *
 * Actions take turns, and a new one stops the reply before it. Their promises never reject: each gives the state
 * that it left, with any failure in `error`. Methods may be detached from the chat.
 */
export class Chat<Content = string> {
  /** @internal Read when an action begins. */
  options: ChatOptions;
  /** @internal A provider's, which outlives the chat. */
  shared: Source | undefined;
  readonly #store = new Store<Content>();
  readonly #own = new Source();
  readonly #decisions = new Map<string, PromiseWithResolvers<Decision>>();
  #latest: Promise<unknown> | undefined;
  #turn = new AbortController();
  #loading = new AbortController();
  #preparing = new AbortController();
  #prepared: unknown[] = [];
  /** A saved chat that is being read, or could not be. */
  #unread: ChatOptions['saved'];
  #disposed = false;
  /** Whether `saved` from the options has been taken up. */
  #begun = false;

  /** @internal Starts nothing, so that a framework may build a chat while it renders. */
  constructor(options: ChatOptions) {
    if (!isRecord(options as unknown)) throw new TabsideError('INVALID_OPTION', 'The options must be an object.');
    this.options = options;
  }

  get state(): ChatState<Content> {
    return this.#store.state;
  }

  get #source(): Source {
    return this.shared ?? this.#own;
  }

  /** The model, once there is one. */
  get model(): LanguageModel | undefined {
    return this.#source.model;
  }

  /** While a reply streams, `listener` hears at most one snapshot a frame. Gives the function that unsubscribes. */
  readonly subscribe = (listener: (state: ChatState<Content>) => void): (() => void) => {
    this.#store.listeners.add(listener);
    return () => this.#store.listeners.delete(listener);
  };

  readonly send = (message: UserContent | { role?: 'user'; content: UserContent }) =>
    this.#act((signal) => {
      this.#store.now({ messages: [...this.#store.messages, userMessage(message)] });
      return this.#reply(signal);
    });

  /** Answers the latest request again. Tools that have run are not run again. */
  readonly retry = () => this.#act((signal) => this.#reply(signal));

  /** Ends the reply, its tools and any download. What has arrived stays. */
  readonly stop = async () => {
    this.#turn.abort();
    this.#loading.abort();
    this.#loading = new AbortController();
    await this.#latest;
    return this.state;
  };

  readonly approve = (callId: string) => this.#decision(callId).resolve(true);

  /** The model reads `reason`. */
  readonly deny = (callId: string, reason?: string) =>
    this.#decision(callId).resolve(typeof reason === 'string' && reason);

  /** Loads the model now, instead of at the first message. */
  readonly load = () => this.#act(this.#model.bind(this, this.#loading.signal), this.#turn);

  readonly clear = () =>
    this.#act(() => {
      this.#unread = undefined;
      this.#store.now({ messages: [], lastRun: undefined });
    });

  /** Plain JSON, at any moment. Until a saved chat has been restored, that chat: saving early loses nothing. */
  readonly save = (): SavedChat => {
    const unread = !this.#store.messages.length && (this.#begun ? this.#unread : this.options.saved);
    return structuredClone(unread ? parsed(unread) : this.#saved());
  };

  /** If `saved` cannot be read, the messages stay as they are. */
  readonly restore = (saved: SavedChat | string) =>
    this.#act(async () => {
      this.#unread = saved;
      this.#store.now({ status: 'restoring' });
      await this.#call('restore', undefined, undefined, toJson(saved ?? null, 'The saved chat'));
      this.#unread = undefined;
    });

  /** Changes the options that are named, from the next reply on. */
  readonly update = (changes: ChatOptions): void => {
    if ((changes.model ?? this.options.model) !== this.options.model) this.#own.forget();
    this.options = { ...this.options, ...changes };
    this.open();
  };

  /** Stops, and unloads a model that the chat loaded. The messages stay. */
  readonly dispose = async (): Promise<void> => {
    this.#disposed = true;
    this.#prepared = [];
    this.#preparing.abort();
    await this.stop();
    if (this.#disposed) this.#own.drop();
  };

  /** @internal Begins the work that needs no request. */
  open(): void {
    this.#begin();
    if (!this.#latest) this.#prepare();
  }

  #begin(): void {
    const saved = !this.#begun && this.options.saved;
    this.#begun = true;
    this.#disposed = false;
    if (saved) void this.restore(saved);
  }

  #act(work: (signal: AbortSignal) => unknown, turn = new AbortController()): Promise<ChatState<Content>> {
    this.#begin();
    if (turn !== this.#turn) this.#turn.abort();
    this.#turn = turn;
    const before = this.#latest;
    const { promise, resolve } = Promise.withResolvers<ChatState<Content>>();
    this.#latest = promise;
    const run = async () => {
      let error: TabsideError | undefined;
      try {
        if (this.state.error) this.#store.now({ error });
        await work(turn.signal);
      } catch (cause) {
        error = await this.#recover(cause, turn.signal);
      }
      const last = this.#latest === promise;
      if (last) this.#latest = undefined;
      resolve(this.#store.now({ error, progress: undefined, ...(last && { status: 'idle' }) }));
      if (!this.#latest && !this.#disposed && !error) this.#prepare();
    };
    void (before ? before.then(run) : run());
    return promise;
  }

  async #recover(cause: unknown, signal: AbortSignal): Promise<TabsideError | undefined> {
    const error = cause instanceof TabsideError ? cause : new TabsideError('CALLBACK_FAILED', `${cause}`, { cause });
    if (/_CRASHED|MODEL_UNLOADED/.test(error.code)) this.#source.drop();
    // A dead worker left its reply open. A new one closes it, as it would in a saved chat.
    if (this.#store.messages.at(-1)?.status === 'streaming') await this.#call('restore').catch(() => {});
    return signal.aborted && error.code === 'ABORTED' ? undefined : error;
  }

  async #reply(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    this.#preparing.abort();
    const model = await this.#model(this.#loading.signal);
    this.#store.now({ status: 'running', progress: undefined, lastRun: undefined });
    const lastRun = (await this.#call<ChatRun | null>('reply', model, signal)) ?? undefined;
    this.#store.later([], { lastRun });
  }

  #model(signal: AbortSignal): LanguageModel | Promise<LanguageModel> {
    const model = this.#source.current(this.options);
    if (model) return model;
    this.#store.now({ status: 'loading' });
    return this.#source.load(this.options, signal, (progress) => this.#store.later([], { progress }));
  }

  /** Preparing is a head start and no more: whatever makes it fail will fail the next reply, which reports it. */
  #prepare(): void {
    const model = this.#source.current(this.options);
    const { system, tools, components } = this.options;
    const names = [tools, components].map((all) => Object.entries(all ?? {}).map(([key, one]) => one?.name ?? key));
    const inputs = [model, this.state.messages, system, `${names}`];
    if (!model || !this.#source.prepares || inputs.every((input, index) => input === this.#prepared[index])) return;
    this.#prepared = inputs;
    this.#preparing.abort();
    this.#preparing = new AbortController();
    this.#call('prepare', model, this.#preparing.signal).catch(() => {});
  }

  async #call<Result>(verb: string, model?: LanguageModel, signal?: AbortSignal, given: unknown = this.#saved()) {
    model?.reentry.check();
    const scope = new Scope(model?.host ?? runtime().host);
    const convert = (patch: WirePatch) =>
      (patch[0] === 'convert' ? ['set', patch[1], scope.converted[patch[2]]] : patch) as Patch;
    const emit = (patches: WirePatch[]) => this.#store.later(patches.map(convert));
    try {
      const saved = isRecord(given) ? { ...given, messages: scope.withhold(given.messages) } : given;
      const ask = scope.lend((callId: string) => this.#decision(callId).promise);
      const value = { ...describeChat(this.options, scope, model?.reentry.runTool), saved, ask, model: model?.handle };
      return await scope.call<Result, WirePatch[]>(`chat.${verb}`, value, { signal, emit });
    } finally {
      if (verb === 'reply') this.#decisions.clear();
      scope.close();
    }
  }

  /** A call can be on show a moment before Python asks about it, so either side may come first. */
  #decision(callId: string): PromiseWithResolvers<Decision> {
    const decision = this.#decisions.get(callId) ?? Promise.withResolvers();
    this.#decisions.set(callId, decision);
    return decision;
  }

  #saved(): SavedChat {
    const messages = this.#store.messages.map((message) => {
      if (message.role === 'user') return message;
      const { content: _content, partial: _partial, ui: _ui, ...record } = message;
      return record;
    });
    return { version: 1, messages };
  }
}

/** Nothing starts during server rendering. */
export function createChat<S extends Schema = never>(options: ChatOptions<S> = {}): Chat<ContentOf<S>> {
  const chat = new Chat<ContentOf<S>>(options);
  if (typeof Worker !== 'undefined') chat.open();
  return chat;
}

function userMessage(given: unknown): UserMessage {
  const { role = 'user', content, ...unknown } = isRecord(given) ? given : { content: given };
  const usable = typeof content === 'string' || (Array.isArray(content) && content.every(isRecord));
  if (role !== 'user' || !usable || Object.keys(unknown).length) {
    throw new TabsideError('INVALID_MESSAGE', "Send text, a list of parts, or { role: 'user', content }.");
  }
  const id = Math.random().toString(36).slice(2);
  const createdAt = new Date().toISOString();
  return {
    id,
    role,
    createdAt,
    status: 'sent',
    content: toJson(content, 'content', undefined, HISTORY) as UserContent,
  };
}

/** Text that is not JSON is handed back as it is, for its owner to keep. */
function parsed(saved: SavedChat | string): SavedChat {
  try {
    return typeof saved === 'string' ? JSON.parse(saved) : saved;
  } catch {
    return saved as never;
  }
}

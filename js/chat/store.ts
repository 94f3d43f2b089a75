import { isRecord } from '../json.ts';
import { applyPatches } from '../patches.ts';
import type { Json, Patch } from '../types.ts';
import type { ChatMessage, ChatState } from './types.ts';

/** A hidden tab has no frames. */
const WITHOUT_FRAME_MS = 100;
const NONE = Object.freeze([]);

/** A chat's snapshots. Patches wait for the next frame, so a burst of tokens costs one copy and one render. */
export class Store<Content> {
  readonly listeners = new Set<(state: ChatState<Content>) => void>();
  state: ChatState<Content> = freeze({
    messages: NONE,
    lastAssistantMessage: undefined,
    approvals: NONE,
    status: 'idle',
    progress: undefined,
    error: undefined,
    lastRun: undefined,
  });
  #patches: Patch[] = [];
  #changes: Partial<ChatState<Content>> = {};
  #unschedule: (() => void) | undefined;

  /** The messages with every patch so far, which the snapshot may not have yet. */
  get messages(): readonly ChatMessage<Content>[] {
    const messages: unknown = this.#changes.messages ?? this.state.messages;
    const patched: readonly ChatMessage<Content>[] = applyPatches(messages as Json, this.#patches.splice(0)) as never;
    this.#changes = { ...this.#changes, messages: patched };
    return patched;
  }

  later(patches: readonly Patch[], changes?: Partial<ChatState<Content>>): void {
    for (const patch of patches) this.#patches.push(patch);
    Object.assign(this.#changes, changes);
    if (this.#unschedule) return;
    const frame = requestAnimationFrame(() => this.now());
    const timer = setTimeout(() => this.now(), WITHOUT_FRAME_MS);
    this.#unschedule = () => {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
    };
  }

  /** Gives the snapshot that it made, which a listener may already have replaced. */
  now(changes?: Partial<ChatState<Content>>): ChatState<Content> {
    this.#unschedule?.();
    this.#unschedule = undefined;
    const messages = changes?.messages ?? this.messages;
    const last = messages.findLast((message) => message.role === 'assistant');
    const same = last?.toolCalls === this.state.lastAssistantMessage?.toolCalls;
    const approvals = same
      ? this.state.approvals
      : (last?.toolCalls.filter((call) => call.status === 'asking') ?? NONE);
    this.state = freeze({
      ...this.state,
      ...this.#changes,
      ...changes,
      messages,
      lastAssistantMessage: last,
      approvals,
    });
    this.#changes = {};
    const made = this.state;
    for (const listener of [...this.listeners]) {
      try {
        listener(this.state);
      } catch (error) {
        reportError(error);
      }
    }
    return made;
  }
}

/** Visits only what is new, as everything older is frozen. Instances of the application's classes are left alone. */
function freeze<T>(value: T): T {
  if ((Array.isArray(value) || isRecord(value)) && !Object.isFrozen(value)) {
    Object.values(Object.freeze(value)).forEach(freeze);
  }
  return value;
}

import {
  afterRenderEffect,
  computed,
  DestroyRef,
  InjectionToken,
  inject,
  type Provider,
  type Signal,
  signal,
  untracked,
} from '@angular/core';
import {
  actionsOf,
  type ChatActions,
  configureChat,
  type Provided,
  type StructuredChatOptions,
  type TextChatOptions,
  type UiChatOptions,
} from '../chat/binding.ts';
import { Chat } from '../chat/chat.ts';
import { Source } from '../chat/source.ts';
import type { ChatOptions, ChatState, ModelOptions } from '../chat/types.ts';
import type { Infer, Schema } from '../schema.ts';
import type { Json } from '../types.ts';

/** Options, or a function of signals that gives them. */
type Reactive<Options> = Options | (() => Options);

type Signals<State> = { readonly [Key in keyof State]: Signal<State[Key]> };

export type ChatResource<Content = string> = Signals<ChatState<Content> & { isLoading: boolean }> &
  ChatActions<Content>;

const PROVIDED = new InjectionToken<Provided>('tabside');

/** Gives one model to every chat under this injector that names none. A source is loaded once, on first need. */
export function provideTabside(options: ModelOptions): Provider {
  const provide = (): Provided => {
    const source = new Source();
    inject(DestroyRef).onDestroy(() => source.drop());
    return { options, source };
  };
  return { provide: PROVIDED, useFactory: provide };
}

/** Like the other resources, it needs an injection context, and ends with that context. */
export function chatResource(options: Reactive<TextChatOptions> = {}): ChatResource {
  return resource(options);
}

export function structuredChatResource<S extends Schema>(
  options: Reactive<StructuredChatOptions<S>>,
): ChatResource<Infer<S>> {
  return resource(options);
}

/** Show a message's `ui` with `renderUi`. */
export function uiChatResource(options: Reactive<UiChatOptions>): ChatResource<Json> {
  return resource(options);
}

function resource<Content>(given: Reactive<ChatOptions>): ChatResource<Content> {
  const provided = inject(PROVIDED, { optional: true });
  // Not read yet: it may depend on inputs, which are set after construction.
  const options = computed(() => (typeof given === 'function' ? given() : given));
  const chat = new Chat<Content>({});
  const state = signal(chat.state);
  chat.subscribe((next) => untracked(() => state.set(next)));
  inject(DestroyRef).onDestroy(chat.dispose);
  afterRenderEffect(() => {
    configureChat(chat, options(), provided);
    untracked(() => chat.open());
  });

  const signals = Object.keys(chat.state).map((key) => [key, computed(() => state()[key as keyof ChatState])]);
  const actions = Object.entries(actionsOf(chat)).map(([name, act]: [string, (...values: never[]) => unknown]) => [
    name,
    (...values: never[]) => {
      configureChat(chat, untracked(options), provided);
      return act(...values);
    },
  ]);
  return { ...Object.fromEntries([...signals, ...actions]), isLoading: computed(() => state().status !== 'idle') };
}

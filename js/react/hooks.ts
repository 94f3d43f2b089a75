import {
  type DependencyList,
  useContext,
  useEffect,
  useInsertionEffect,
  useMemo,
  useRef,
  useState,
  useSyncExternalStore,
} from 'react';
import {
  actionsOf,
  type ChatActions,
  configureChat,
  createTool,
  type StructuredChatOptions,
  type TextChatOptions,
  type ToolOptions,
} from '../chat/binding.ts';
import { Chat } from '../chat/chat.ts';
import type { ChatOptions, ChatState, NamedTool } from '../chat/types.ts';
import type { Infer, Schema } from '../schema.ts';
import { ProvidedContext, useUnmount } from './provider.tsx';

export type UseChat<Content = string> = ChatState<Content> & ChatActions<Content> & { isLoading: boolean };

export function useChat(options: TextChatOptions = {}): UseChat {
  return useAnyChat(options);
}

export function useStructuredChat<S extends Schema>(options: StructuredChatOptions<S>): UseChat<Infer<S>> {
  return useAnyChat(options);
}

/** The tool is the same object until its name, its description or `deps` change. Its handler is always the latest. */
export function useTool<S extends Schema>({ deps = [], ...tool }: ToolOptions<S> & { deps?: DependencyList }) {
  const latest = useRef(tool);
  useInsertionEffect(() => {
    latest.current = tool;
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caller's `deps` stand for the schema
  return useMemo(
    (): NamedTool<S> =>
      createTool<S>({
        ...tool,
        handler: (input, signal) => latest.current.handler(input, signal),
        needsApproval(input) {
          const gate = latest.current.needsApproval;
          return typeof gate === 'function' ? gate(input) : !!gate;
        },
      }),
    [tool.name, tool.description, ...deps],
  );
}

export function useAnyChat<Content>(options: ChatOptions): UseChat<Content> {
  const provided = useContext(ProvidedContext);
  const [chat] = useState(() => new Chat<Content>(options));
  // Before any other effect, so that one which sends a message has this render's options.
  useInsertionEffect(() => configureChat(chat, options, provided));
  useEffect(() => chat.open());
  useUnmount(chat.dispose);
  const read = () => chat.state;
  const state = useSyncExternalStore(chat.subscribe, read, read);
  return useMemo(() => ({ ...state, ...actionsOf(chat), isLoading: state.status !== 'idle' }), [chat, state]);
}

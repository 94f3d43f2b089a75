import { Component, type ComponentType, createElement, memo, type ReactNode, useMemo, useRef } from 'react';
import type { UiChatOptions } from '../chat/binding.ts';
import type { AssistantMessage, UiNode, UserMessage } from '../chat/types.ts';
import { componentsByName, type ExposedComponent, type FallbackProps, fallbackProps } from '../components.ts';
import type { Json } from '../types.ts';
import { type UseChat, useAnyChat } from './hooks.ts';

type Kit = Map<string, ExposedComponent>;

/** `ui` holds elements, ready to be put in a page. */
export type UiAssistantMessage = Omit<AssistantMessage<Json>, 'ui'> & { readonly ui: ReactNode[] };

export type UseUiChat = Omit<UseChat<Json>, 'messages' | 'lastAssistantMessage'> & {
  messages: readonly (UserMessage | UiAssistantMessage)[];
  lastAssistantMessage: UiAssistantMessage | undefined;
};

export function useUiChat(options: UiChatOptions): UseUiChat {
  const chat = useAnyChat<Json>(options);
  const components = useSameItems(options.components);
  const rendered = useMemo(() => renderer(componentsByName(components)), [components]);
  return useMemo(
    () => ({
      ...chat,
      messages: chat.messages.map((message) => (message.role === 'user' ? message : rendered(message))),
      lastAssistantMessage: chat.lastAssistantMessage && rendered(chat.lastAssistantMessage),
    }),
    [chat, rendered],
  );
}

/** A list that is written inline is new on every render. This one is new only when its items are. */
function useSameItems<Item>(items: readonly Item[]): readonly Item[] {
  const kept = useRef(items);
  const same = kept.current.length === items.length && kept.current.every((item, index) => item === items[index]);
  if (!same) kept.current = items;
  return kept.current;
}

/** A message that did not change keeps its elements, so React passes over them. */
function renderer(kit: Kit): (message: AssistantMessage<Json>) => UiAssistantMessage {
  const known = new WeakMap<object, UiAssistantMessage>();
  return (message) => {
    const rendered = known.get(message) ?? { ...message, ui: elements(message.ui ?? [], kit) };
    known.set(message, rendered);
    return rendered;
  };
}

function elements(nodes: readonly UiNode[], kit: Kit): ReactNode[] {
  // biome-ignore lint/suspicious/noArrayIndexKey: nodes never move
  return nodes.map((node, index) => <Node key={index} node={node} kit={kit} />);
}

const Node = memo(function Node({ node, kit }: { node: UiNode; kit: Kit }): ReactNode {
  const exposed = kit.get(node.name);
  const Fallback = exposed?.fallback as ComponentType<FallbackProps> | undefined;
  const fallback = Fallback && (
    <Boundary props={node.props}>
      <Fallback {...fallbackProps(node)} />
    </Boundary>
  );
  if (!exposed || node.status !== 'ready') return fallback;
  const children = typeof node.children === 'object' ? elements(node.children, kit) : node.children;
  const props = children === undefined ? node.props : { ...node.props, children };
  return (
    <Boundary key="ready" props={node.props} fallback={fallback}>
      {createElement(exposed.component as ComponentType, props)}
    </Boundary>
  );
});

type BoundaryProps = { props: unknown; fallback?: ReactNode; children: ReactNode };
type BoundaryState = { props?: unknown; failed?: boolean };

/** Other `props` are another node in the same place, which gets its own chance. */
class Boundary extends Component<BoundaryProps, BoundaryState> {
  override state: BoundaryState = { props: this.props.props };

  static getDerivedStateFromProps({ props }: BoundaryProps, state: BoundaryState): BoundaryState | null {
    return props === state.props ? null : { props, failed: false };
  }

  static getDerivedStateFromError(): BoundaryState {
    return { failed: true };
  }

  override render(): ReactNode {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}

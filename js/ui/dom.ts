/** Mounts a generated tree in plain DOM. Python has already decided which nodes there are, and which are ready. */
import type { UiNode } from '../chat/types.ts';
import { componentsByName, type ExposedComponent, fallbackProps } from '../components.ts';

/**
 * Runs once, with valid props. Put `children` where they belong: they go on streaming there.
 * A string that is returned becomes text. `signal` fires when the component is removed.
 */
export type DomComponent<Props = never> = (
  props: Props,
  children: DocumentFragment,
  signal: AbortSignal,
) => Node | string;

export interface UiRendererOptions {
  /** Hears what a component or a fallback threw. By default the console does. */
  onError?: (error: unknown, node: UiNode) => void;
}

export interface UiRenderer {
  /** Shows `nodes`, the `ui` of a message. Only what changed since the last call is touched. */
  render(nodes: readonly UiNode[] | null | undefined): void;
}

type Update = (content: UiNode['children'] | null) => void;
type Mounted = { node: UiNode; view: ChildNode; life: AbortController; update?: Update };

/** The tree goes at the end of `container`. */
export function createUiRenderer(
  container: ParentNode,
  components: readonly ExposedComponent[],
  { onError = console.error }: UiRendererOptions = {},
): UiRenderer {
  const byName = componentsByName(components);

  const attempt = (node: UiNode, component: unknown, props: unknown, content?: UiNode['children']) => {
    const life = new AbortController();
    const children = new DocumentFragment();
    const update = slot(children);
    life.signal.addEventListener('abort', () => update([]));
    update(content);
    try {
      const view = single((component as DomComponent<unknown> | undefined)?.(props, children, life.signal) ?? '');
      return { node, view, life, ...(content !== undefined && { update }) };
    } catch (error) {
      life.abort();
      onError(error, node);
      return undefined;
    }
  };

  const mount = (node: UiNode): Mounted => {
    const exposed = byName.get(node.name);
    return (
      (node.status === 'ready' && attempt(node, exposed?.component, node.props, node.children)) ||
      attempt(node, exposed?.fallback, fallbackProps(node)) || { node, view: new Text(), life: new AbortController() }
    );
  };

  /** One text node both holds text children and marks the end of the others, so no wrapper is needed. */
  const slot = (parent: ParentNode): Update => {
    const end = parent.appendChild(new Text());
    const mounted: Mounted[] = [];
    return (content) => {
      const [text, nodes] = typeof content === 'string' ? [content, []] : ['', content ?? []];
      if (end.data !== text) end.data = text;
      for (const { view, life } of mounted.splice(nodes.length)) {
        view.remove();
        life.abort();
      }
      nodes.forEach((node, index) => {
        const old = mounted[index];
        if (old?.node === node) return;
        if (old && old.node.props === node.props && old.node.status === node.status && old.node.name === node.name) {
          old.node = node;
          old.update?.(node.children);
          return;
        }
        const next = mount(node);
        mounted[index] = next;
        if (old) old.view.replaceWith(next.view);
        else end.before(next.view);
        old?.life.abort();
      });
    };
  };

  return { render: slot(container) };
}

/** A node that can later be replaced as one. */
function single(made: Node | string): ChildNode {
  if (!(made instanceof Node)) return new Text(made);
  if (!(made instanceof DocumentFragment)) return made as ChildNode;
  const holder = document.createElement('span');
  holder.style.display = 'contents';
  holder.append(made);
  return holder;
}

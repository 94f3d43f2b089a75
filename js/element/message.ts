import type { ChatMessage } from '../chat/types.ts';
import type { ExposedComponent } from '../components.ts';
import { createUiRenderer, type UiRenderer } from '../ui/dom.ts';
import { make, say } from './dom.ts';

const NOTES: Record<string, string> = {
  refused: 'Not sent',
  stopped: 'Stopped',
  truncated: 'Cut short',
  failed: 'Failed',
};

/** One message in the log. Generated UI is slotted in from the host's own children, where the page's styles apply. */
export class MessageView {
  readonly element: HTMLElement;
  readonly #text = make('p', 'text', { dir: 'auto' });
  readonly #note = make('p', 'note');
  readonly #steps = make('div', 'steps');
  readonly #slotted = document.createElement('div');
  readonly #host: HTMLElement;
  #renderer: UiRenderer | undefined;
  #shown: ChatMessage | undefined;

  constructor({ role }: ChatMessage, index: number, host: HTMLElement) {
    const slot = make('slot', 'ui', { name: `ui-${index}` });
    const ariaLabel = role === 'user' ? 'You' : 'Assistant';
    this.element = make('article', `message ${role}`, { ariaLabel }, this.#steps, this.#text, slot, this.#note);
    this.#slotted.slot = slot.name;
    this.#host = host;
  }

  shows({ id, role }: ChatMessage): boolean {
    return this.#shown?.id === id && this.#shown.role === role;
  }

  show(message: ChatMessage, components: readonly ExposedComponent[] = []): void {
    if (message === this.#shown) return;
    this.#shown = message;
    say(this.#note, NOTES[message.status]);
    if (message.role === 'user') {
      const { content } = message;
      const parts =
        typeof content === 'string' ? [content] : content.map((p) => (p?.type === 'text' ? p.text : `[${p?.type}]`));
      say(this.#text, parts.join('\n'));
      return;
    }
    this.element.ariaBusy = `${message.status === 'streaming'}`;
    say(this.#text, message.ui ? '' : message.text.trim());
    const calls = message.toolCalls.map(({ name, status, arguments: input, output, error }) => [
      `${name}: ${status}`,
      JSON.stringify({ input, output, error }, null, 1),
    ]);
    (message.reasoning ? [['Reasoning', message.reasoning], ...calls] : calls).forEach(([title, body], index) => {
      const step =
        this.#steps.children[index] ??
        this.#steps.appendChild(make('details', 'step', {}, make('summary', 'summary'), make('pre', 'detail')));
      say(step.firstChild as HTMLElement, title);
      say(step.lastChild as HTMLElement, body);
    });
    if (!message.ui) return;
    this.#renderer ??= createUiRenderer(this.#host.appendChild(this.#slotted), components);
    this.#renderer.render(message.ui);
  }

  remove(): void {
    this.#renderer?.render([]);
    this.#slotted.remove();
    this.element.remove();
  }
}

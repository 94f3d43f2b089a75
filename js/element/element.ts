import type { Chat } from '../chat/chat.ts';
import type { ChatOptions } from '../chat/types.ts';
import { Panel } from './panel.ts';

export interface TabsideChatElement extends HTMLElement {
  readonly chat: Chat;
  /** Any options of `createChat`. They win over attributes. */
  options: ChatOptions;
}

declare global {
  interface HTMLElementTagNameMap {
    'tabside-chat': TabsideChatElement;
  }
}

/** The class is made here, since a server has no `HTMLElement` to extend. */
export function defineChatElement(): void {
  if (!globalThis.customElements || customElements.get('tabside-chat')) return;
  customElements.define(
    'tabside-chat',
    class extends HTMLElement implements TabsideChatElement {
      static observedAttributes = ['model', 'system', 'engine', 'backend', 'placeholder', 'consent'];
      readonly #panel = new Panel(this);
      readonly chat = this.#panel.chat;

      get options(): ChatOptions {
        return this.#panel.options;
      }

      set options(options: ChatOptions) {
        this.#panel.options = options;
        this.#panel.refresh();
      }

      attributeChangedCallback(): void {
        this.#panel.refresh();
      }

      connectedCallback(): void {
        // A page may have set `options` before this class was defined.
        const early = Object.getOwnPropertyDescriptor(this, 'options');
        if (early && Reflect.deleteProperty(this, 'options')) this.options = early.value;
        this.#panel.refresh();
      }

      disconnectedCallback(): void {
        this.#panel.refresh();
      }
    },
  );
}

import { importAsset } from '../../worker/engine-table.ts';
import { askSources } from '../capabilities.ts';
import { Chat } from '../chat/chat.ts';
import type { ChatOptions } from '../chat/types.ts';
import { assets } from '../runtime.ts';
import type { Panel } from './panel.ts';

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

  class ChatElement extends HTMLElement implements TabsideChatElement {
    static observedAttributes = ['model', 'system', 'engine', 'backend', 'placeholder', 'consent'];
    readonly chat = new Chat({});
    #options: ChatOptions = {};
    #panel: Promise<Panel> | undefined;

    constructor() {
      super();
      this.chat.subscribe((detail) => this.dispatchEvent(new CustomEvent('tabside-change', { detail })));
      // A page may have set `options` before this class was defined.
      const early = Object.getOwnPropertyDescriptor(this, 'options');
      if (early && Reflect.deleteProperty(this, 'options')) this.#options = early.value;
    }

    get options(): ChatOptions {
      return this.#options;
    }

    set options(options: ChatOptions) {
      this.#options = options;
      this.#refresh();
    }

    attributeChangedCallback(): void {
      this.#refresh();
    }

    connectedCallback(): void {
      this.#panel ??= this.#build();
      this.#refresh();
    }

    disconnectedCallback(): void {
      this.#refresh();
    }

    /** The panel hears a moment later, so that attributes are read together and moving the element ends nothing. */
    #refresh(): void {
      const attribute = (name: string) => this.getAttribute(name) || undefined;
      this.chat.options = {
        model: this.#options?.transport ? undefined : (attribute('model') ?? 'auto'),
        system: attribute('system'),
        loadOptions: { engine: attribute('engine'), backend: attribute('backend') } as ChatOptions['loadOptions'],
        ...this.#options,
      };
      void this.#panel?.then((panel) => panel.refresh());
    }

    async #build(): Promise<Panel> {
      // The page's own scripts come first, as one may say where the assets are.
      await new Promise((resume) =>
        document.readyState === 'loading' ? addEventListener('DOMContentLoaded', resume) : setTimeout(resume),
      );
      const { Panel } = await importAsset<typeof import('./panel.ts')>(assets(), 'hosted/element');
      return new Panel(this, this.chat, (name) => askSources('size', this.chat.options.loadOptions ?? {}, name));
    }
  }

  customElements.define('tabside-chat', ChatElement);
}

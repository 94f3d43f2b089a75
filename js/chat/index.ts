/** What `tabside` exports of chat and UI. Importing it defines `<tabside-chat>`. */
import { defineChatElement } from '../element/element.ts';

export type { FallbackProps } from '../components.ts';
export type { TabsideChatElement } from '../element/element.ts';
export { createUiRenderer, type DomComponent, type UiRenderer, type UiRendererOptions } from '../ui/dom.ts';
export { type Chat, createChat } from './chat.ts';
export type * from './types.ts';

defineChatElement();

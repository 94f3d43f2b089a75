/** What `tabside` exports of chat and UI. */
export type { FallbackProps } from '../components.ts';
export { createUiRenderer, type DomComponent, type UiRenderer, type UiRendererOptions } from '../ui/dom.ts';
export { type Chat, createChat } from './chat.ts';
export type * from './types.ts';

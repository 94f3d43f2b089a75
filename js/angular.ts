/** Only functions: with no decorator to compile, the shipped file runs in AOT and JIT applications alike. */
export {
  type ChatResource,
  chatResource,
  provideTabside,
  structuredChatResource,
  uiChatResource,
} from './angular/resources.ts';
export { renderUi } from './angular/ui.ts';
export {
  createTool,
  type StructuredChatOptions,
  type TextChatOptions,
  type ToolOptions,
  type UiChatOptions,
} from './chat/binding.ts';
export type { UiNode } from './chat/types.ts';
export { exposeComponent, type FallbackProps } from './components.ts';

'use client';

export type { StructuredChatOptions, TextChatOptions, ToolOptions, UiChatOptions } from './chat/binding.ts';
export { exposeComponent, type FallbackProps } from './components.ts';
export { type UseChat, useChat, useStructuredChat, useTool } from './react/hooks.ts';
export { TabsideProvider } from './react/provider.tsx';
export { type UiAssistantMessage, type UseUiChat, useUiChat } from './react/ui.tsx';

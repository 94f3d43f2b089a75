import { toJson } from '../json.ts';
import { runtime } from '../runtime.ts';
import { Scope } from '../scope.ts';
import { createTransport, describeRecipe } from './send.ts';
import type {
  ChromeOptions,
  ChromeToolsCapabilities,
  ChromeToolsOptions,
  LocalTransport,
  WebLlmOptions,
  WebLlmToolsOptions,
} from './types.ts';

export type * from './types.ts';

/** Chrome's built-in model: text, schemas, UI and, with `media`, images and audio. */
export const experimental_chrome = (options: ChromeOptions = {}): LocalTransport =>
  createTransport({ name: 'experimental_chrome', options });

/** Chrome's typed tool calls, which are behind a flag. */
export const experimental_chrome_tools = (options: ChromeToolsOptions = {}): LocalTransport =>
  createTransport({ name: 'experimental_chrome_tools', options });

/** A WebLLM engine that the application owns: text, schemas, UI and, with `media`, images. */
export const experimental_webllm = (options: WebLlmOptions): LocalTransport =>
  createTransport({ name: 'experimental_webllm', options });

/** The application selects each tool, and a WebLLM engine writes its arguments. */
export const experimental_webllm_tools = (options: WebLlmToolsOptions): LocalTransport =>
  createTransport({ name: 'experimental_webllm_tools', options });

/** What `experimental_chrome_tools(options)` could do here with these tools. Downloads nothing and runs no model. */
export async function detectChromeToolsCapabilities(
  options: ChromeToolsOptions = {},
  tools: readonly { name: string; description: string; inputSchema: object }[] = [],
): Promise<ChromeToolsCapabilities> {
  const scope = new Scope(runtime().host);
  try {
    const transport = describeRecipe({ name: 'experimental_chrome_tools', options }, scope);
    return await scope.call('transports.detect', { transport, tools: toJson(tools, 'tools') });
  } finally {
    scope.close();
  }
}

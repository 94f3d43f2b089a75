/** wllama with its defaults, which include the prompt cache, and its `json_schema` response format. */
import { Wllama } from '@wllama/wllama/esm/index.js';

export async function open({ url, threads, contextSize }) {
  const wllama = new Wllama({ default: '/wllama/wllama.wasm' }, { suppressNativeLog: true });
  wllama.setCompat(null);
  await wllama.loadModelFromUrl(url, { n_threads: threads, n_ctx: contextSize });
  return {
    takesUnions: true,
    async say({ messages, schema, maxTokens }) {
      const { choices, usage } = await wllama.createChatCompletion({
        messages,
        temperature: 0,
        max_tokens: maxTokens,
        cache_prompt: true,
        ...(schema && { response_format: { type: 'json_schema', json_schema: { name: 'reply', schema } } }),
      });
      const cached = usage.prompt_tokens_details.cached_tokens;
      const value = choices[0].message.content;
      return { value, fed: usage.prompt_tokens - cached, cached, generated: usage.completion_tokens };
    },
  };
}

/**
 * The AI SDK over Transformers.js in a worker. The provider enforces no schema, and hands tools to a chat template that
 * may ignore them, so both are asked for in the prompt. It does not say how much it had cached: `fed` is the whole prompt.
 */
import { transformersJS } from '@browser-ai/transformers-js';
import { generateText } from 'ai';

export async function open({ id, dtype, threads }) {
  const worker = new Worker(`/files/ai-sdk-worker.js?threads=${threads}`, { type: 'module' });
  const model = transformersJS(id, { device: 'wasm', ...(dtype && { dtype }), worker });
  await model.createSessionWithProgress();
  return {
    takesUnions: true,
    async say({ messages: [system, ...messages], maxTokens }) {
      const settings = { temperature: 0, maxOutputTokens: maxTokens, maxRetries: 0 };
      const { text, usage } = await generateText({ model, instructions: system.content, messages, ...settings });
      return { value: text, fed: usage.inputTokens, cached: null, generated: usage.outputTokens };
    },
  };
}

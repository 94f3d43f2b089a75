import { steps } from './script.js';

export const MODEL_URL = new URL('model/', import.meta.url).href;
const LIBRARY_URL = new URL('web-llm.js', import.meta.url).href;

let channel;

/**
 * Gives every scripted WebLLM pipeline of this origin its words, until the next call. `replies` are
 * used in order, and then `otherwise`. Each entry of `prompts` is `{ text, cached, config }`: all that
 * the model has read, how many of those tokens it already had, and WebLLM's generation settings.
 */
export function scriptWebLlm(replies = [], otherwise = undefined) {
  const script = { replies: [...replies], prompts: [] };
  let current;
  channel?.close();
  const mine = new BroadcastChannel('scripted-webllm');
  channel = mine;
  mine.onmessage = async ({ data: { prompt } }) => {
    if (prompt) {
      script.prompts.push(prompt);
      current = steps(script.replies.shift() ?? otherwise, prompt);
    }
    const answer = await current.next().then(
      ({ value }) => ({ text: value }),
      ({ name, message }) => ({ error: { name, message } }),
    );
    mine.postMessage(answer);
  };
  return script;
}

/** WebLLM's real engine over the scripted pipeline: on this thread, or in a worker (then `engine.worker`). */
export async function createWebLlmEngine({ worker = false, contextSize = 4096 } = {}) {
  const webllm = await import(LIBRARY_URL);
  const record = { model_id: 'scripted', model: MODEL_URL, model_lib: `${MODEL_URL}model.wasm`, model_type: 2 };
  const settings = ['scripted', { appConfig: { model_list: [record] } }, { context_window_size: contextSize }];
  if (!worker) return webllm.CreateMLCEngine(...settings);
  const source = `import { WebWorkerMLCEngineHandler } from '${LIBRARY_URL}';
    const handler = new WebWorkerMLCEngineHandler();
    onmessage = (event) => handler.onmessage(event);`;
  const url = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  return webllm.CreateWebWorkerMLCEngine(new Worker(url, { type: 'module' }), ...settings);
}

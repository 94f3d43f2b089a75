import { loadLanguageModel } from '/dist/tabside.js';

/** Returns a reader of events, which the command pulls one at a time. */
export function ask({ model: { url, engine, sha256 }, messages, options }) {
  async function answer(send) {
    const onProgress = (progress) => send({ progress });
    const model = await loadLanguageModel(url, { onProgress, ...(engine && { engine }), ...(sha256 && { sha256 }) });
    const generation = model.generate(messages, { ...options, onText: (text) => send({ text }) });
    const { stopReason, warnings } = await generation.result();
    send({ stopReason, warnings });
  }
  return new ReadableStream({
    start(stream) {
      answer((event) => stream.enqueue(event))
        .catch(({ code = 'ENGINE_ERROR', message }) => stream.enqueue({ error: { code, message } }))
        .finally(() => stream.close());
    },
  }).getReader();
}

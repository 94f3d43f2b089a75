/** Transformers.js in a worker. */
export async function open({ id, dtype, threads }) {
  const worker = new Worker(`/files/transformers-worker.js?threads=${threads}`, { type: 'module' });
  const ask = (verb, given) =>
    new Promise((resolve, reject) => {
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.value));
      worker.postMessage([verb, given]);
    });
  await ask('load', { id, dtype });
  // On a union of tool calls its constraint reaches a dead end.
  return { takesUnions: false, say: (job) => ask('say', job) };
}

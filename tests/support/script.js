/**
 * What the scripted engines say. A reply is a string, or an iterable (or async iterable) of steps:
 * text, an Error to fail with, or a promise or function to wait for. A function of the prompt may
 * stand for a reply.
 */
export async function* steps(reply, prompt) {
  if (reply === undefined) throw new Error('The script has no reply left.');
  const script = typeof reply === 'function' ? await reply(prompt) : reply;
  for await (const item of typeof script === 'string' ? [script] : script) {
    const step = typeof item === 'function' ? await item() : item;
    if (step instanceof Error) throw step;
    if (step !== undefined && step !== '') yield step;
  }
}

/** A step at which a reply waits: `reached` resolves when it gets there, and `open()` lets it go on. */
export function gate() {
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  const step = () => {
    reached.resolve();
    return opened.promise;
  };
  return Object.assign(step, { reached: reached.promise, open: () => opened.resolve() });
}

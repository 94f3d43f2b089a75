/** Starts module workers and notices when they die. */

export interface Spawned {
  post(message: unknown): void;
  terminate(): void;
}

/** `onDeath` is called at most once, and not after `terminate`. */
export function spawn(url: string, onMessage: (data: never) => void, onDeath: (reason: string) => void): Spawned {
  // A worker's script must be same-origin, so one on a CDN is imported by a blob.
  const direct = new URL(url).origin === location.origin;
  const script = direct
    ? url
    : URL.createObjectURL(new Blob([`import ${JSON.stringify(url)}`], { type: 'text/javascript' }));
  const worker = new Worker(script, { type: 'module' });
  const ended = new AbortController();
  const terminate = () => {
    ended.abort();
    worker.terminate();
    if (!direct) URL.revokeObjectURL(script);
  };
  const die = (reason: string) => {
    if (ended.signal.aborted) return;
    terminate();
    onDeath(reason);
  };
  worker.onerror = (event) => {
    event.preventDefault();
    die(event.message || `${url} could not be loaded`);
  };
  worker.onmessage = ({ data }) => {
    if (ended.signal.aborted) return;
    if (!data.lifeLock) return onMessage(data as never);
    navigator.locks
      .request(data.lifeLock, { signal: ended.signal }, () => die('it ended without a word'))
      .catch(() => {});
  };
  return { post: (message) => worker.postMessage(message), terminate };
}

/** No event marks a worker's end, but its locks are freed: hold one for life, for `spawn` to wait on. */
export function announceLife(): void {
  if (!isSecureContext) return;
  const lifeLock = `tabside-worker-${crypto.randomUUID()}`;
  // Where storage is blocked so are locks, and only errors are noticed.
  navigator.locks.request(lifeLock, () => new Promise(() => postMessage({ lifeLock }))).catch(() => {});
}

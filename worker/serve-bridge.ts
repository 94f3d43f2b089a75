import type { Bridge, Chunk, LoadSpec, Request } from './bridge.ts';
import { type Context, Peer, type Serve } from './peer.ts';
import { announceLife } from './spawn.ts';

/** Maps protocol calls onto a bridge, one at a time, so a new call waits for a cancelled one to drain. */
export function bridgeServer(bridge: Bridge): Serve {
  let queue: Promise<unknown> = Promise.resolve();
  const run = (method: string, value: unknown, context: Context): unknown => {
    if (method === 'load') {
      const spec = value as LoadSpec;
      return bridge.load(spec, { ...context, storedOnly: spec.storedOnly ?? false });
    }
    if (method === 'stream') return bridge.stream(value as Request, context as Context<Chunk>);
    if (method === 'count') return bridge.count?.(value as Request);
    return bridge.prepare?.(value as Request, context);
  };
  return (method, value, context) => {
    if (method === 'close') return bridge.close();
    const result = queue.then(() => run(method, value, context));
    queue = result.catch(() => {});
    return result;
  };
}

/** The entry point of an engine's worker. The host closes the engine by ending the worker. */
export function serveBridge(bridge: Bridge): void {
  const peer = new Peer((message) => postMessage(message), bridgeServer(bridge));
  addEventListener('message', (event) => peer.receive(event.data));
  announceLife();
}

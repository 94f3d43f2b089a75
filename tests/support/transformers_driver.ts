/** Drives the Transformers.js bridge in its own worker, without Python. */
import type { Chunk, Finish, LoadSpec, Progress, Request } from '../../worker/bridge.ts';
import { Peer } from '../../worker/peer.ts';
import { spawn } from '../../worker/spawn.ts';

export async function open(spec: Partial<LoadSpec>, workerUrl = '/dist/engines/transformers.js') {
  const absolute = (url: string) => new URL(url, location.href).href;
  const peer = new Peer(
    (message) => worker.post(message),
    () => {},
  );
  const worker = spawn(
    absolute(workerUrl),
    (data) => peer.receive(data),
    (reason) => peer.close(new Error(reason)),
  );
  const progress: Progress[] = [];
  const whole = { ...spec, source: absolute(spec.source ?? ''), vendorUrl: absolute('/dist/vendor/') };
  const info = await peer.call('load', whole, { emit: (event: Progress) => progress.push(event) }).catch((error) => {
    worker.terminate();
    throw error;
  });
  const toRequest = (input: string | Request['messages'], rest?: Partial<Request>) => ({
    messages: typeof input === 'string' ? [{ role: 'user', content: input }] : input,
    sampling: {},
    ...rest,
  });
  return {
    info,
    progress,
    close: worker.terminate,
    count: (input: string) => peer.call('count', toRequest(input)),
    prepare: (input: string) => peer.call('prepare', toRequest(input)),
    async ask(input: string, rest?: Partial<Request>, signal?: AbortSignal, onChunk?: () => void) {
      const chunks: string[] = [];
      const emit = (chunk: Chunk) => {
        if (chunk.type === 'text') chunks.push(chunk.text);
        onChunk?.();
      };
      const finish = await peer.call<Finish, Chunk>('stream', toRequest(input, rest), { signal, emit });
      return { ...finish, chunks, text: chunks.join('') };
    },
  };
}

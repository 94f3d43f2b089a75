import { TabsideError, toWire } from '../../worker/errors.ts';
import { isRecord, toJson } from '../json.ts';
import { describeMedia, type MediaPart } from '../media.ts';
import { splitSignal } from '../options.ts';
import { baseUrl, folderUrl, runtime, settings } from '../runtime.ts';
import { Scope } from '../scope.ts';
import type {
  CreateEngineOpts,
  Engine,
  EngineEvent,
  EngineEventMap,
  EngineMessage,
  EngineState,
  GenerateOpts,
} from './types.ts';

/** Nothing starts, not even Python, until `ensureReady` or `generate`. That is also when the options are checked. */
export function createEngine(given: CreateEngineOpts): Engine {
  if (!isRecord(given as unknown)) throw new TabsideError('INVALID_OPTION', 'The options must be an object.');
  const { onLoadProgress, ...options } = given;
  const listeners = { state: new Set<(value: never) => void>(), load: new Set<(value: never) => void>() };
  let state: EngineState = 'idle';
  let link: { scope: Scope; handle: Promise<number> } | undefined;
  let disposal: Promise<void> | undefined;

  const tell = ([event, value]: [keyof EngineEventMap, unknown]) => {
    if (state === 'disposed' || value === state) return;
    if (event === 'state') state = value as EngineState;
    for (const listener of [...listeners[event]]) (async () => listener(value as never))().catch(reportError);
  };

  /** Python's engine is made again if its worker has died since the last call. */
  const connect = () => {
    if (disposal) throw new TabsideError('MODEL_UNLOADED', 'This engine was disposed. Create another.');
    const { host } = runtime();
    if (link?.scope.host !== host) {
      const scope = new Scope(host);
      const handle = scope.call<number>('engine_api.create', {
        options: toJson(options, 'options', (fn) => scope.lend(fn)),
        listener: scope.lend(tell),
        baseUrl: baseUrl(),
        hubUrl: settings.hubUrl && folderUrl(settings.hubUrl),
      });
      link = { scope, handle };
    }
    return link;
  };

  const call = async (verb: string, value?: object, callOptions?: Parameters<Scope['call']>[2]) => {
    try {
      const { scope, handle } = connect();
      await scope.call(`engine_api.${verb}`, { ...value, handle: await handle }, callOptions);
    } catch (error) {
      tell(['state', 'error']);
      throw error;
    }
  };

  const engine: Engine = {
    model: options.model,
    capabilities: options.capabilities,
    get state() {
      return state;
    },
    on(event, listener) {
      if (!Object.hasOwn(listeners, event) || typeof listener !== 'function') {
        throw new TabsideError('INVALID_OPTION', "on takes 'state' or 'load' and a function.");
      }
      listeners[event].add(listener);
      return () => void listeners[event].delete(listener);
    },
    ensureReady() {
      if (state !== 'ready') tell(['state', 'loading']);
      return call('ready');
    },
    generate(messages, given: GenerateOpts = {}) {
      return streamOf(async (emit, left) => {
        const [signal, rest] = splitSignal(given);
        const scope = new Scope(connect().scope.host);
        try {
          const value = { ...lendMedia(messages, scope), options: toJson(rest, 'options') };
          await call('generate', value, { emit, signal: AbortSignal.any([left, signal ?? left]) });
        } finally {
          scope.close();
        }
      });
    },
    dispose() {
      disposal ??= (async () => {
        tell(['state', 'disposed']);
        // If Python has no such engine, or is gone, there is nothing to free.
        await link?.handle.then((handle) => link?.scope.call('engine_api.dispose', { handle })).catch(() => {});
        link?.scope.close();
      })();
      return disposal;
    },
  };
  if (onLoadProgress) engine.on('load', onLoadProgress);
  return engine;
}

/** Each blob stays on the page, and its index goes in its place. */
function lendMedia(given: readonly EngineMessage[], scope: Scope) {
  const blobs: Blob[] = [];
  const lend = (data: unknown) => {
    if (data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)) {
      return String(blobs.push(new Blob([data as BlobPart])) - 1);
    }
    throw new TabsideError('INVALID_MEDIA', "A media part's data must be a Blob or an ArrayBuffer.");
  };
  const lendParts = (message: EngineMessage) =>
    Array.isArray(message?.media)
      ? { ...message, media: message.media.map((part) => ({ ...part, data: lend(part?.data) })) }
      : message;
  const messages = toJson(Array.isArray(given) ? given.map(lendParts) : (given ?? null), 'messages');
  const resolve = ({ source }: MediaPart) => ({ blob: blobs[Number(source.value)] as Blob });
  return { messages, media: blobs.length ? describeMedia({ resolve }, scope) : undefined };
}

/** What `run` emits. Its failure becomes the last event, and leaving the loop fires its signal. */
async function* streamOf(run: (emit: (event: unknown) => void, left: AbortSignal) => Promise<void>) {
  const left = new AbortController();
  const events = new ReadableStream<EngineEvent>({
    start(controller) {
      const emit = (event: unknown) => left.signal.aborted || controller.enqueue(event as EngineEvent);
      void run(emit, left.signal)
        .catch((error) => {
          const { code, message } = toWire(error);
          emit({ kind: 'error', message, recoverable: code === 'WORKER_CRASHED', code });
        })
        .then(() => controller.close());
    },
  }).getReader();
  try {
    for (let next = await events.read(); !next.done; next = await events.read()) yield next.value;
  } finally {
    left.abort();
  }
}

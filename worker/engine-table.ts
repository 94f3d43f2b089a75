/** The loaded engines: each in a worker of its own, or on the host's thread if it must be. */
import type { Bridge, EngineInfo, LoadSpec, Progress, Request } from './bridge.ts';
import { TabsideError } from './errors.ts';
import type { Objects } from './objects.ts';
import { type Context, Peer, type Serve } from './peer.ts';
import { bridgeServer } from './serve-bridge.ts';
import { spawn } from './spawn.ts';

/** What Python asks for. `object` is a handle. */
export interface EngineSpec extends Omit<LoadSpec, 'object' | 'vendorUrl' | 'storedOnly'> {
  bridge: `engines/${string}` | `hosted/${string}`;
  object?: number;
}

export interface Assets {
  /** The URL of a built module, such as `engines/wllama`. */
  moduleUrl(name: string): string;
  vendorUrl: string;
}

interface Link {
  call: Serve;
  close(): unknown;
}

interface Loading {
  link: Promise<Link>;
  info: Promise<unknown>;
  controller: AbortController;
  /** Replaced when Python takes over a load that began without it. */
  emit(event: Progress): void;
  /** Until then, the latest event of each phase. */
  missed: Map<string, Progress>;
}

export function importAsset<Module>(assets: Assets, name: string): Promise<Module> {
  return import(/* @vite-ignore */ /* webpackIgnore: true */ assets.moduleUrl(name));
}

export class EngineTable {
  readonly #links = new Map<number, Link>();
  readonly #early = new Map<Loading, EngineSpec>();
  readonly #assets: Assets;
  readonly #objects: Objects;
  #next = 1;

  constructor(assets: Assets, objects: Objects) {
    this.#assets = assets;
    this.#objects = objects;
  }

  /** Loads while Python is still starting. If it then asks for exactly this, it takes over; else call the result. */
  headStart(spec: EngineSpec, storedOnly = false): () => void {
    const loading = this.#begin(spec, storedOnly);
    loading.info.catch(() => {});
    this.#early.set(loading, spec);
    return () => void (this.#early.delete(loading) && abandon(loading));
  }

  async load(spec: EngineSpec, context: Context): Promise<{ id: number; info: EngineInfo }> {
    try {
      return await this.#finish(this.#takeOver(spec) ?? this.#begin(spec), context);
    } catch (error) {
      if (context.signal.aborted || !(error as TabsideError).details?.notStored) throw error;
      return this.#finish(this.#begin(spec), context);
    }
  }

  async #finish(loading: Loading, { signal, emit }: Context) {
    const stop = () => void abandon(loading);
    loading.emit = emit;
    for (const event of loading.missed.values()) emit(event);
    signal.addEventListener('abort', stop);
    try {
      const info = (await loading.info) as EngineInfo;
      const link = await loading.link;
      signal.throwIfAborted();
      this.#links.set(this.#next, link);
      return { id: this.#next++, info };
    } catch (error) {
      await abandon(loading);
      throw error;
    } finally {
      signal.removeEventListener('abort', stop);
    }
  }

  call(method: string, { id, request }: { id: number; request?: Request }, context: Context): unknown {
    const link = this.#links.get(id);
    if (method === 'close') return this.#links.delete(id) && link?.close();
    if (!link) throw new TabsideError('MODEL_UNLOADED', 'This model was unloaded.');
    for (const { content } of request?.messages ?? []) {
      for (const part of typeof content === 'string' ? [] : content) {
        if (part.type !== 'text') part.blob = this.#objects.get(part.blob as unknown as number);
      }
    }
    return link.call(method, request, context);
  }

  closeAll(): void {
    for (const link of this.#links.values()) link.close();
    this.#links.clear();
  }

  #takeOver(spec: EngineSpec): Loading | undefined {
    const [loading] = [...this.#early].find(([, begun]) => sameSpec(begun, spec)) ?? [];
    if (loading) this.#early.delete(loading);
    return loading;
  }

  #begin({ bridge, object, ...rest }: EngineSpec, storedOnly = false): Loading {
    const { vendorUrl } = this.#assets;
    const spec: LoadSpec = { ...rest, object: object && this.#objects.get(object), vendorUrl, storedOnly };
    const link = bridge.startsWith('engines/')
      ? inWorker(this.#assets.moduleUrl(bridge))
      : onHost(this.#assets, bridge);
    const controller = new AbortController();
    const context = { signal: controller.signal, emit: (event: unknown) => loading.emit(event as Progress) };
    const loading: Loading = {
      link,
      controller,
      info: link.then(({ call }) => call('load', spec, context)),
      emit: (event) => loading.missed.set(event.phase, event),
      missed: new Map(),
    };
    return loading;
  }
}

export function sameSpec(one: EngineSpec, other: EngineSpec): boolean {
  return JSON.stringify(Object.entries(one).sort()) === JSON.stringify(Object.entries(other).sort());
}

async function abandon({ controller, link }: Loading): Promise<void> {
  if (controller.signal.aborted) return;
  controller.abort();
  await link.then(({ close }) => close()).catch(() => {});
}

async function inWorker(url: string): Promise<Link> {
  const end = (error: TabsideError) => {
    worker.terminate();
    peer.close(error);
  };
  const peer = new Peer(
    (message) => worker.post(message),
    () => {},
  );
  const worker = spawn(
    url,
    (message) => peer.receive(message),
    (reason) =>
      end(new TabsideError('ENGINE_CRASHED', `The engine's worker stopped: ${reason}. Load the model again.`)),
  );
  return {
    call: (method, value, context) =>
      peer.call(method, value, context).catch((error) => {
        if (error.code === 'ENGINE_CRASHED') end(error);
        throw error;
      }),
    close: () => end(new TabsideError('MODEL_UNLOADED', 'This model was unloaded.')),
  };
}

async function onHost(assets: Assets, name: string): Promise<Link> {
  const bridge = (await importAsset<{ createBridge(): Bridge }>(assets, name)).createBridge();
  return { call: bridgeServer(bridge), close: () => bridge.close() };
}

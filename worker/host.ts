/** The other end of Python's one port. It owns the engines and every other object that lives in the browser. */
import { type Assets, type EngineSpec, EngineTable, importAsset } from './engine-table.ts';
import { Objects } from './objects.ts';
import { type Context, Peer } from './peer.ts';
import { type Frame, fromFrame, toFrame } from './protocol.ts';

/** What the `methods` of a module in worker/hosted/ are given. */
export interface HostContext<Event = unknown> extends Context<Event> {
  objects: Objects;
  vendorUrl: string;
}

export type HostMethods = Record<string, (value: never, context: HostContext) => unknown>;

/** A page function, as Python calls it. */
export type HostFunction = (value: never, context: Context) => unknown;

export class Host {
  readonly objects = new Objects();
  readonly engines: EngineTable;
  readonly python: Peer;
  readonly #assets: Assets;

  constructor(assets: Assets, send: (...frame: Frame) => void) {
    this.#assets = assets;
    this.engines = new EngineTable(assets, this.objects);
    this.python = new Peer(
      (message) => send(...toFrame(message)),
      (method, value, context) => this.#serve(method, value as never, context),
    );
  }

  receive(...frame: Frame): void {
    this.python.receive(fromFrame(frame));
  }

  /** Python is gone: every waiting call rejects with `error`, and all that it held is freed. */
  close(error: Error): void {
    this.python.close(error);
    this.engines.closeAll();
    this.objects.releaseAll();
  }

  #serve(method: string, value: never, context: Context): unknown {
    const { objects, engines } = this;
    const [group = '', verb = ''] = method.split('.');
    if (method === 'engine.load') return engines.load(value as EngineSpec, context);
    if (group === 'engine') return engines.call(verb, value, context);
    if (method === 'object.release') return objects.release(value);
    if (method === 'blob.put') return objects.put(new Blob([value]));
    if (method === 'blob.read') {
      const { handle, start, end }: { handle: number; start: number; end: number } = value;
      return objects
        .get<Blob>(handle)
        .slice(start, end)
        .arrayBuffer()
        .then((bytes) => new Uint8Array(bytes));
    }
    if (method === 'function.call') {
      const call: { handle: number; value: never } = value;
      return objects.get<HostFunction>(call.handle)(call.value, context);
    }
    return importAsset<{ methods: HostMethods }>(this.#assets, `hosted/${group}`).then(({ methods }) =>
      methods[verb]?.(value, { ...context, objects, vendorUrl: this.#assets.vendorUrl }),
    );
  }
}

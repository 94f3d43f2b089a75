/**
 * Loads an engine while Python is still starting. What to load is only ever a guess: Python decides, and then
 * takes the load over or has it dropped.
 */
import { type EngineSpec, type EngineTable, sameSpec } from '../worker/engine-table.ts';
import { MODEL_HEADER, openStore } from '../worker/shared/store.ts';
import type { LoadOptions } from './load.ts';
import { baseUrl } from './runtime.ts';

export interface Named {
  source?: string;
  /** A handle. */
  file?: number;
}

/** Python's choice, which it sends before it loads anything. `model` is null if the choice is not worth noting. */
export interface Choice {
  spec: EngineSpec;
  model: string | null;
}

/** Never contacted: it only names notes in the store. */
const NOTES = 'https://choice.invalid/?';
const SPEC_HEADER = 'tabside-spec';

export class HeadStart {
  /** The source to give Python. A guess has resolved it, so that both spell a URL alike. */
  readonly source: string | undefined;
  readonly #note: string;
  readonly #signal: AbortSignal;
  #begun: { spec: EngineSpec; drop(): void } | undefined;
  #choice: Choice | undefined;
  #ended: boolean;

  constructor(engines: EngineTable, named: Named, options: LoadOptions, signal: AbortSignal) {
    const gguf = ggufSpec(named, options);
    this.source = gguf?.source ?? named.source;
    this.#signal = signal;
    this.#ended = signal.aborted;
    signal.addEventListener('abort', this.end);
    this.#note = NOTES + encodeURIComponent(JSON.stringify([named.source, Object.entries(options).sort()]));
    const begin = (spec: EngineSpec | undefined, storedOnly?: true) => {
      if (spec && !this.#choice && !this.#ended) this.#begun = { spec, drop: engines.headStart(spec, storedOnly) };
    };
    begin(gguf);
    if (gguf || named.file) return;
    // An earlier choice may not be today's, so it is given no network. A note that cannot be read costs only time.
    recall(this.#note)
      .then((spec) => begin(spec, true))
      .catch(() => {});
  }

  /** A wrong guess gives up its memory before the right model asks for any. */
  decide(choice: Choice): void {
    this.#choice = choice;
    if (this.#begun && !sameSpec(this.#begun.spec, choice.spec)) this.end();
  }

  /** The note is an empty file of the model's, so it is not listed, and is deleted with the model. */
  async remember(): Promise<void> {
    const { spec, model } = this.#choice ?? {};
    if (!spec || !model || (this.#begun && !this.#ended)) return;
    const headers = {
      [MODEL_HEADER]: encodeURIComponent(model),
      [SPEC_HEADER]: encodeURIComponent(JSON.stringify(spec)),
    };
    await (await openStore())?.put(this.#note, new Response('', { headers })).catch(() => {});
  }

  /** Drops a load that Python has not taken over. */
  readonly end = (): void => {
    this.#ended = true;
    this.#signal.removeEventListener('abort', this.end);
    this.#begun?.drop();
  };
}

async function recall(note: string): Promise<EngineSpec | undefined> {
  const spec = (await (await openStore())?.match(note))?.headers.get(SPEC_HEADER);
  return spec ? JSON.parse(decodeURIComponent(spec)) : undefined;
}

/** A GGUF file can only be for wllama, so even its first download need not wait. */
function ggufSpec({ source, file }: Named, options: LoadOptions): EngineSpec | undefined {
  const { engine = 'auto', ...rest } = options;
  if (engine !== 'auto' && engine !== 'wllama') return;
  if (rest.mmproj || rest.chatTemplate || rest.dtype || source?.includes('/blob/')) return;
  if (file) return { ...rest, bridge: 'engines/wllama', object: file };
  if (source && /\.gguf([?#]|$)/i.test(source) && URL.canParse(source, baseUrl())) {
    return { ...rest, bridge: 'engines/wllama', source: new URL(source, baseUrl()).href };
  }
  return;
}

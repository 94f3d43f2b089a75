import { TabsideError } from '../../worker/errors.ts';
import { type LoadProgress, loadLanguageModel } from '../load.ts';
import { LanguageModel } from '../model.ts';
import { runtime } from '../runtime.ts';
import { isTransport } from '../transports/source.ts';
import type { ModelOptions } from './types.ts';

type OnProgress = (progress: LoadProgress) => void;

interface Pending {
  model: Promise<LanguageModel>;
  waiting: Set<OnProgress>;
  stop: AbortController;
}

/** The model of one chat, or of a provider's chats. What is loaded here is unloaded here, and nothing else is. */
export class Source {
  model: LanguageModel | undefined;
  /** A transport's run keeps nothing for the next, and asks its phase selector, so it is never prepared. */
  prepares = true;
  #owned = false;
  #key: unknown;
  #settings = '';
  #pending: Pending | undefined;

  /** The model for these options, if getting it needs no loading. */
  current({ model, transport, loadOptions }: ModelOptions): LanguageModel | undefined {
    if (this.#pending) return;
    const given = model ?? transport;
    // Options are often written inline, so that functions and URLs are new objects on every render.
    const key = typeof given === 'function' ? Function : given instanceof URL ? given.href : given;
    const settings = String(Object.entries(loadOptions ?? {}).sort());
    const died = this.#owned && this.model?.host !== runtime().host;
    if (key !== this.#key || settings !== this.#settings || died) this.drop();
    [this.#key, this.#settings] = [key, settings];
    if (given instanceof LanguageModel) this.model = given;
    return this.model;
  }

  /** Chats share a load. One that stops only leaves it, unless it is the last. */
  async load(options: ModelOptions, signal: AbortSignal, onProgress: OnProgress): Promise<LanguageModel> {
    while (this.#pending?.stop.signal.aborted) await this.#pending.model.catch(() => {});
    const cancelled = new TabsideError('ABORTED', 'Loading was cancelled.');
    if (signal.aborted) throw cancelled;
    const loaded = this.current(options);
    if (loaded) return loaded;
    this.#pending ??= this.#begin(options);
    const { model, waiting, stop } = this.#pending;
    const left = Promise.withResolvers<never>();
    const leave = () => (waiting.delete(onProgress) && waiting.size ? left.reject(cancelled) : stop.abort());
    waiting.add(onProgress);
    signal.addEventListener('abort', leave);
    return Promise.race([model, left.promise]).finally(() => signal.removeEventListener('abort', leave));
  }

  /** The next `current` gives nothing, unless the application holds the model. */
  forget(): void {
    this.#key = {};
  }

  drop(): void {
    if (this.#owned) this.model?.unload().catch(reportError);
    this.model = undefined;
    this.#owned = false;
    this.prepares = true;
  }

  #begin(options: ModelOptions): Pending {
    const [waiting, stop] = [new Set<OnProgress>(), new AbortController()];
    const tell = (progress: LoadProgress) => {
      for (const listener of waiting) listener(progress);
    };
    const model = this.#load(options, stop.signal, tell).finally(() => {
      this.#pending = undefined;
    });
    return { model, waiting, stop };
  }

  async #load(options: ModelOptions, signal: AbortSignal, onProgress: OnProgress) {
    const given = options.model ?? options.transport;
    const settings = { ...options.loadOptions, signal, onProgress };
    const source = typeof given === 'function' ? await given(settings) : given;
    // A forgotten option must not start a download.
    if (!source)
      throw new TabsideError('INVALID_OPTION', "Give the chat a 'model' or a 'transport', or model: 'auto'.");
    this.model =
      source instanceof LanguageModel
        ? source
        : await loadLanguageModel(source === 'auto' ? undefined : source, settings);
    this.#owned = this.model !== source;
    this.prepares = !isTransport(source);
    return this.model;
  }
}

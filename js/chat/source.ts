import { type LoadProgress, loadLanguageModel } from '../load.ts';
import { LanguageModel } from '../model.ts';
import type { ChatOptions } from './types.ts';

/** A chat's model. One that is loaded here is unloaded here; one that the application gave stays its own. */
export class Source {
  model: LanguageModel | undefined;
  #owned = false;
  #key: unknown;

  /** The model for these options, if getting it needs no loading. */
  current(options: ChatOptions): LanguageModel | undefined {
    const given = options.model ?? options.transport;
    // Options are often written inline, so that functions and URLs are new objects on every render.
    const key = typeof given === 'function' ? Function : given instanceof URL ? given.href : given;
    if (key !== this.#key) this.drop();
    this.#key = key;
    if (given instanceof LanguageModel) this.model = given;
    return this.model;
  }

  async load(options: ChatOptions, signal: AbortSignal, onProgress: (progress: LoadProgress) => void) {
    const given = options.model ?? options.transport;
    const settings = { ...options.loadOptions, signal, onProgress };
    const source = typeof given === 'function' ? await given(settings) : given;
    const model = source instanceof LanguageModel ? source : await loadLanguageModel(source, settings);
    this.#owned = model !== source;
    this.model = model;
    return model;
  }

  drop(): void {
    if (this.#owned) this.model?.unload().catch(reportError);
    this.model = undefined;
    this.#owned = false;
  }
}

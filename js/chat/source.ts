import { TabsideError } from '../../worker/errors.ts';
import { type LoadProgress, loadLanguageModel } from '../load.ts';
import { LanguageModel } from '../model.ts';
import { runtime } from '../runtime.ts';
import { isTransport } from '../transports/source.ts';
import type { ModelOptions } from './types.ts';

/** The model of one chat, or of a provider's chats. What is loaded here is unloaded here, and nothing else is. */
export class Source {
  model: LanguageModel | undefined;
  /** A transport's run keeps nothing for the next, and asks its phase selector, so it is never prepared. */
  prepares = true;
  #owned = false;
  #key: unknown;
  #pending: Promise<LanguageModel> | undefined;

  /** The model for these options, if getting it needs no loading. */
  current({ model, transport }: ModelOptions): LanguageModel | undefined {
    if (this.#pending) return;
    const given = model ?? transport;
    // Options are often written inline, so that functions and URLs are new objects on every render.
    const key = typeof given === 'function' ? Function : given instanceof URL ? given.href : given;
    const died = this.#owned && this.model?.host !== runtime().host;
    if (key !== this.#key || died) this.drop();
    this.#key = key;
    if (given instanceof LanguageModel) this.model = given;
    return this.model;
  }

  load(options: ModelOptions, signal: AbortSignal, onProgress: (progress: LoadProgress) => void) {
    this.#pending ??= this.#load(options, signal, onProgress).finally(() => {
      this.#pending = undefined;
    });
    return this.#pending;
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

  async #load(options: ModelOptions, signal: AbortSignal, onProgress: (progress: LoadProgress) => void) {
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

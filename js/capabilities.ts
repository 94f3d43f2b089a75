/** What this device can run. Nothing here downloads a model. */
import { toJson } from './json.ts';
import type { LoadOptions } from './load.ts';
import { folderUrl, runtime, settings } from './runtime.ts';

export { type Capabilities, detectCapabilities, type Gpu } from '../worker/shared/device.ts';

/** One way to run a model. */
export interface Verdict {
  model: string;
  engine: string;
  backend: string | null;
  /** Approximate, and null where it is not known. */
  downloadBytes: number | null;
  /** Why it is passed over, or null if it can be used. */
  reason: string | null;
}

/** Each list is in order of preference: a load takes the first verdict that has no `reason`. */
export interface ModelListing {
  /** What `loadLanguageModel()` considers when it is given no source. */
  automatic: Verdict[];
  catalogue: Verdict[];
}

/** Judges every candidate as `loadLanguageModel` would with these options. Starts Python, where the rules are. */
export async function listModels(options: Omit<LoadOptions, 'onProgress' | 'signal'> = {}): Promise<ModelListing> {
  return askSources('list', options);
}

/** @internal */
export async function askSources<Answer>(verb: 'list' | 'size', options: object, name?: string): Promise<Answer> {
  const value = { name, options: toJson(options, 'options'), hubUrl: settings.hubUrl && folderUrl(settings.hubUrl) };
  return runtime().host.python.call(`sources.${verb}`, value);
}

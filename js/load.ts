import { messageOf, TabsideError } from '../worker/errors.ts';
import type { Context } from '../worker/peer.ts';
import { type Choice, HeadStart, type Named } from './head-start.ts';
import { toJson } from './json.ts';
import { LanguageModel, type ModelRecord } from './model.ts';
import { splitSignal } from './options.ts';
import { baseUrl, folderUrl, runtime, settings } from './runtime.ts';
import { Scope } from './scope.ts';
import { describeTransport, isTransport, type TransportSource } from './transports/source.ts';

/** Bytes and fraction cover the whole model. What is unknown is null. */
export interface LoadProgress {
  phase: 'fetch' | 'init' | 'ready';
  file: string | null;
  loadedBytes: number | null;
  totalBytes: number | null;
  fraction: number | null;
}

export interface LoadOptions {
  engine?: 'auto' | 'chrome' | 'webllm' | 'wllama' | 'transformers';
  backend?: 'auto' | 'webgpu' | 'wasm';
  dtype?: string;
  contextSize?: number;
  numThreads?: number;
  sha256?: string;
  /** The URL of the projector that lets a GGUF model take images or audio. */
  mmproj?: string;
  /** A Jinja template to use in place of the model's own. */
  chatTemplate?: string;
  onProgress?: (progress: LoadProgress) => void;
  signal?: AbortSignal;
}

/** A catalogue name, the URL of a GGUF file or a model folder, a GGUF `File`, or a transport. */
export type ModelSource = string | URL | Blob | TransportSource;

/** With no source, loads the best model that this device offers. */
export async function loadLanguageModel(source?: ModelSource, given: LoadOptions = {}): Promise<LanguageModel> {
  const [signal, { onProgress, ...rest }] = splitSignal(given);
  if (onProgress != null && typeof onProgress !== 'function') {
    throw new TabsideError('INVALID_OPTION', "'onProgress' must be a function.");
  }
  const options = toJson(rest, 'options', () => 'a function') as LoadOptions;
  const scope = new Scope(runtime().host);
  const failed = new AbortController();
  const stop = AbortSignal.any(signal ? [signal, failed.signal] : [failed.signal]);
  const emit = (progress: LoadProgress) => {
    try {
      if (!stop.aborted) onProgress?.(progress);
    } catch (cause) {
      failed.abort(new TabsideError('CALLBACK_FAILED', `onProgress threw: ${messageOf(cause)}`, { cause }));
    }
  };
  try {
    const model = new LanguageModel(await load(source, options, scope, { signal: stop, emit }), scope);
    if (!stop.aborted) return model;
    await model.unload(); // Python had finished before it heard
    throw new TabsideError('ABORTED', 'Loading was cancelled.');
  } catch (error) {
    scope.close();
    throw failed.signal.reason ?? error;
  }
}

async function load(source: unknown, options: LoadOptions, scope: Scope, call: Context<LoadProgress>) {
  if (isTransport(source)) {
    return scope.call<ModelRecord, LoadProgress>(
      'transports.load',
      { transport: describeTransport(source, scope), options },
      call,
    );
  }
  const named = describeSource(source, scope);
  const headStart = new HeadStart(scope.host.engines, named, options, call.signal);
  const emit = (event: LoadProgress | Choice) => ('spec' in event ? headStart.decide(event) : call.emit(event));
  try {
    const hubUrl = settings.hubUrl && folderUrl(settings.hubUrl);
    const value = { ...named, source: headStart.source, options, baseUrl: baseUrl(), hubUrl };
    const record = await scope.call<ModelRecord, LoadProgress | Choice>('model.load', value, { ...call, emit });
    await headStart.remember();
    return record;
  } finally {
    headStart.end();
  }
}

function describeSource(source: unknown, scope: Scope): Named {
  if (source instanceof Blob) return { file: scope.hold(source) };
  if (typeof source === 'string' || source instanceof URL) return { source: String(source) };
  if (source == null) return {};
  throw new TabsideError('INVALID_MODEL', 'The source must be a name, a URL, a File or a transport.');
}

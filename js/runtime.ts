/** The one Python worker of a page: started on first use, and again after it has died. */
import type { Assets } from '../worker/engine-table.ts';
import { TabsideError } from '../worker/errors.ts';
import { Host } from '../worker/host.ts';
import type { Frame } from '../worker/protocol.ts';
import { spawn } from '../worker/spawn.ts';
import { isRecord } from './json.ts';

export interface Settings {
  /** The folder that holds the contents of `dist/`. By default, the one that this script came from. */
  assetsUrl?: string | URL;
  /** Stands in for `https://huggingface.co/`, and has its layout. */
  hubUrl?: string | URL;
  /** How long Python may take to download and start. The default is two minutes. */
  startTimeoutMs?: number;
}

export interface Runtime {
  host: Host;
  ready: Promise<void>;
}

// Bundlers rewrite `new URL(..., import.meta.url)`, so the address goes through a variable.
const scriptUrl = import.meta.url;
export const settings: Settings = {};
let current: Runtime | undefined;

/** `assetsUrl` and `startTimeoutMs` apply to the next start of Python, so call this first. */
export function configure(given: Settings): void {
  if (!isRecord(given as unknown)) throw new TabsideError('INVALID_OPTION', 'The settings must be an object.');
  for (const [name, value] of Object.entries(given)) {
    if (!['assetsUrl', 'hubUrl', 'startTimeoutMs'].includes(name)) {
      throw new TabsideError('UNKNOWN_OPTION', `Unknown option '${name}'.`);
    }
    const [valid, expected] =
      name === 'startTimeoutMs'
        ? [typeof value === 'number' && value > 0, 'a number above 0']
        : [value instanceof URL || (typeof value === 'string' && URL.canParse(value, 'https://base/')), 'a URL'];
    if (!valid && value !== undefined) throw new TabsideError('INVALID_OPTION', `'${name}' must be ${expected}.`);
  }
  Object.assign(settings, given);
}

/** Resolves once Python is ready. Calling it is optional: it only moves the wait earlier. */
export async function preload(): Promise<void> {
  await runtime().ready;
}

export function baseUrl(): string {
  return globalThis.document?.baseURI ?? location.href;
}

export function folderUrl(url: string | URL): string {
  return new URL(String(url).replace(/\/?$/, '/'), baseUrl()).href;
}

export function assets(): Assets {
  const folder = settings.assetsUrl ? folderUrl(settings.assetsUrl) : new URL('.', scriptUrl).href;
  return { moduleUrl: (name) => `${folder}${name}.js`, vendorUrl: `${folder}vendor/` };
}

/** Calls may be made at once: they wait in the worker until Python is ready. */
export function runtime(): Runtime {
  if (typeof Worker === 'undefined' || typeof WebAssembly === 'undefined') {
    throw new TabsideError('PLATFORM_UNSUPPORTED', 'tabside needs a browser with Web Workers and WebAssembly.');
  }
  current ??= start();
  return current;
}

function start(): Runtime {
  const located = assets();
  let started = false;
  let settle: { resolve(): void; reject(error: Error): void };
  const ready = new Promise<void>((resolve, reject) => {
    settle = { resolve, reject };
  });
  const die = (reason: string) => {
    const error = started
      ? new TabsideError('WORKER_CRASHED', `The Python worker stopped: ${reason}. Load the model again.`)
      : new TabsideError('WORKER_START_FAILED', `Python did not start: ${reason}. Check assetsUrl.`);
    current = undefined;
    clearTimeout(timer);
    worker.terminate();
    host.close(error);
    settle.reject(error);
  };
  const onMessage = (data: Frame | 'ready') => {
    if (data !== 'ready') return host.receive(...data);
    started = true;
    clearTimeout(timer);
    settle.resolve();
  };
  const worker = spawn(located.moduleUrl('worker'), onMessage, die);
  const timer = setTimeout(die, Math.min(settings.startTimeoutMs ?? 120_000, 2 ** 31 - 1), 'it took too long');
  const host = new Host(located, (...frame) => worker.post(frame));
  ready.catch(() => {});
  return { host, ready };
}

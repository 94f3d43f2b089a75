/** A model that says what you tell it to, behind the real core. It downloads nothing. */
import type { Capability, Request, Sampling } from '../worker/bridge.ts';
import { toJson } from './json.ts';
import { LanguageModel, type ModelRecord } from './model.ts';
import { runtime } from './runtime.ts';
import { Scope } from './scope.ts';
import type { Json } from './types.ts';

/** One answer of the engine. A token is four characters, unless `text` is a list of tokens. */
export type ScriptedReply =
  | string
  | {
      reasoning?: string;
      text?: string | string[];
      /** `arguments` that is a string is taken as the JSON text itself. */
      toolCalls?: { name: string; arguments?: Json; id?: string }[];
      /** Text that follows the calls. */
      after?: string;
      /** Then fail with this message. */
      error?: string;
      /** Then wait until cancelled. */
      hang?: boolean;
    };

export interface ScriptedOptions {
  contextSize?: number;
  /** The wait before each token. */
  delayMs?: number;
  /** By default `tools`, `count` and `limit`. */
  capabilities?: Capability[];
  /** The sampling settings that the engine claims to have. By default, all. */
  sampling?: (keyof Sampling)[];
  /** Selects a model profile, as a real template does. */
  chatTemplate?: string;
}

export type Script = readonly ScriptedReply[] | ((request: Request) => ScriptedReply | Promise<ScriptedReply>);

export interface ScriptedModel extends LanguageModel {
  /** Every request that has reached the engine. */
  requests(): Promise<Request[]>;
}

/** Each request to the engine takes the next reply, or asks the function for one. */
export async function scriptedModel(script: Script, options: ScriptedOptions = {}): Promise<ScriptedModel> {
  const scope = new Scope(runtime().host);
  const value = toJson({ script, options }, 'the script', (fn) => scope.lend(fn));
  const record = await scope.call<ModelRecord>('testing.load', value).catch((error) => {
    scope.close();
    throw error;
  });
  const requests = () => scope.call<Request[]>('testing.requests', { model: record.handle });
  return Object.assign(new LanguageModel(record, scope), { requests });
}

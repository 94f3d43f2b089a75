/**
 * Every message between the page, Python and an engine's worker.
 *
 * Either side may call the other. A call is answered by any number of events and then exactly one
 * `return` or `throw`, also after a `cancel`. Each side numbers its own calls. One that is `cancelled`
 * from the start says so itself, since work might begin before a `cancel` arrived.
 * An `event` message carries one event or more.
 */
export type Message =
  | { type: 'call'; id: number; method: string; value: unknown; cancelled?: true }
  | { type: 'cancel'; id: number }
  | { type: 'event'; id: number; value: unknown[] }
  | { type: 'return'; id: number; value: unknown }
  | { type: 'throw'; id: number; value: WireError };

export interface WireError {
  code: string;
  message: string;
  /** The original error's `name`, where one was wrapped. */
  name?: string;
  /** A Python traceback or JavaScript stack, for errors that nobody planned. */
  trace?: string;
  cause?: WireError;
  details?: Record<string, unknown>;
}

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A message as it crosses to or from Python: JSON text, with `value` apart if it is bytes. */
export type Frame = [json: string, bytes?: Uint8Array | undefined];

export function toFrame(message: Message): Frame {
  if (!('value' in message && message.value instanceof Uint8Array)) return [JSON.stringify(message)];
  return [JSON.stringify({ ...message, value: null }), message.value];
}

export function fromFrame([json, bytes]: Frame): Message {
  const message = JSON.parse(json);
  return bytes ? { ...message, value: bytes } : message;
}

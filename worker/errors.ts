import type { WireError } from './protocol.ts';

const BRAND = Symbol.for('tabside.error');

/** Every failure that tabside reports. `code` is stable; docs/errors.md gives each one's remedy. */
export class TabsideError extends Error {
  override name = 'TabsideError';
  readonly code: string;
  readonly details: Record<string, unknown>;
  /** Hashbrown retries a transport's errors unless they say not to. */
  readonly retryable = false;

  constructor(code: string, message: string, options: { cause?: unknown; details?: Record<string, unknown> } = {}) {
    super(message, 'cause' in options ? { cause: options.cause } : {});
    this.code = code;
    this.details = options.details ?? {};
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Bridges are bundled apart, so each has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this method, and is then `this`
    if (this !== TabsideError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

/** Anything can be thrown, and not everything can be made a string. */
export function messageOf(error: unknown): string {
  if (Object(error) !== error) return String(error);
  const { message } = error as Error;
  return typeof message === 'string' ? message : 'An object with no message was thrown.';
}

/** Engines throw strings and bare numbers too: anything without a code gets `fallback`. */
export function toWire(error: unknown, fallback = 'ENGINE_ERROR'): WireError {
  if (error instanceof TabsideError) {
    const { code, message, details, cause } = error;
    return { code, message, details, ...(cause !== undefined && { cause: toWire(cause, code) }) };
  }
  if (error instanceof Error)
    return { code: fallback, name: error.name, message: error.message, trace: error.stack ?? '' };
  return { code: fallback, message: messageOf(error) };
}

export function fromWire(wire: WireError): TabsideError {
  const { code, message, name, trace, details = {} } = wire;
  const cause = wire.cause ? fromWire(wire.cause) : name && Object.assign(new Error(message), { name, stack: trace });
  return new TabsideError(code, message, { details, ...(cause && { cause }) });
}

/**
 * Inline base64 stays on the page, since megabytes take most of a second to reach Python, which never decodes them.
 *
 * A long run of base64 digits crosses as a short random run, with the ending and the length that Python's rules
 * read. Wherever such a source comes back, as in a resolver's argument, it is made whole again.
 */
import type { Json } from '../worker/protocol.ts';
import { isRecord, put } from './json.ts';

const LONG = 4096;
const NOT_A_DIGIT = /[^A-Za-z0-9+/]/;

/** By stand-in. Shared, because a model's own resolver serves the calls that are made on it. */
const withheld = new Map<unknown, Json>();

/** Gives the messages to send. `onEnd` takes the function that forgets a source. */
export function withholdMedia(messages: unknown, onEnd: (forget: () => void) => void): unknown {
  const abridge = (part: unknown) => {
    if (!isRecord(part) || !isRecord(part.source)) return part;
    const { type, value } = part.source;
    if (type !== 'data' || typeof value !== 'string' || value.length < LONG) return part;
    const run = value.slice(0, -4 - (value.length % 4));
    if (NOT_A_DIGIT.test(run)) return part;
    const digits = Array.from({ length: 16 }, () => Math.floor(Math.random() * 36).toString(36));
    const standIn = digits.join('') + value.slice(run.length);
    withheld.set(standIn, part.source as Json);
    onEnd(() => withheld.delete(standIn));
    return { ...part, source: { ...part.source, value: standIn, $length: value.length } };
  };
  const abridgeAll = (message: unknown) =>
    isRecord(message) && Array.isArray(message.content)
      ? { ...message, content: message.content.map(abridge) }
      : message;
  return Array.isArray(messages) ? messages.map(abridgeAll) : messages;
}

/** Changes `value`, which must be fresh from Python. */
export function restoreMedia<Value>(value: Value): Value {
  if (!withheld.size || typeof value !== 'object' || value === null) return value;
  const whole = withheld.get((value as { value?: unknown }).value);
  if (whole) return { ...(whole as object) } as Value;
  for (const [key, item] of Object.entries(value)) put(value as Record<string, Json>, key, restoreMedia(item));
  return value;
}

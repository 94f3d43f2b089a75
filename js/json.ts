import { TabsideError } from '../worker/errors.ts';
import type { Json } from '../worker/protocol.ts';

// Python states the real limits. These only keep the page from copying something enormous to find that out.
const MAX_DEPTH = 300;
const MAX_ITEMS = 500_000;
const MAX_CHARACTERS = 64_000_000;

/**
 * A copy of `value` that `JSON.stringify` writes exactly. What it would silently change (NaN, a Map, a
 * class instance, a function) is an error that names the place. An undefined member counts as absent.
 */
export function toJson(value: unknown, where: string, onFunction?: (fn: never) => Json): Json {
  const path: (string | number)[] = [where];
  let items = 0;
  let characters = 0;
  const child = (step: string | number, item: unknown) => {
    path.push(step);
    const copy = visit(item);
    path.pop();
    return copy;
  };
  const visit = (item: unknown): Json => {
    if (typeof item === 'string') characters += item.length;
    if (++items > MAX_ITEMS || characters > MAX_CHARACTERS || path.length > MAX_DEPTH) {
      throw new TabsideError('LIMIT_EXCEEDED', `${where} is too large or too deep, or contains itself.`);
    }
    if (item === null || typeof item === 'string' || typeof item === 'boolean' || Number.isFinite(item))
      return item as Json;
    if (Array.isArray(item)) return Array.from(item, (member, index) => child(index, member));
    if (isRecord(item)) {
      const members = Object.entries(item).filter(([, member]) => member !== undefined);
      return Object.fromEntries(members.map(([key, member]) => [key, child(key, member)]));
    }
    if (typeof item === 'function' && onFunction) return onFunction(item as never);
    const kind = typeof item === 'number' || item === undefined ? item : `a ${item.constructor?.name}`;
    throw new TabsideError('INVALID_VALUE', `${path.join('.')} is not JSON: it is ${kind}.`);
  };
  return visit(value);
}

/** A plain object, from any realm. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

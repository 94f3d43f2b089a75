import { TabsideError } from '../worker/errors.ts';
import type { Json } from '../worker/protocol.ts';

// Python holds the limits. The page knows the largest ones too, since moving that much to Python only to have it
// refused would take a second. `length` is that of the outermost list.
export const VALUE = { length: 100_000, items: 100_000, characters: 4_000_000 };
export const HISTORY = { length: 20_000, items: 500_000, characters: 8_000_000 };
export const SCHEMA = { length: 50_000, items: 50_000, characters: 500_000 };
const CALL = { length: 500_000, items: 500_000, characters: 64_000_000 };
const MAX_DEPTH = 300;

/**
 * A copy of `value` that `JSON.stringify` writes exactly. What it would silently change (NaN, a Map, a
 * class instance, a function) is an error that names the place. An undefined member counts as absent.
 */
export function toJson(value: unknown, where: string, onFunction?: (fn: never) => Json, limits = CALL): Json {
  const path: (string | number)[] = [where];
  let items = 0;
  let text = 0;
  let characters = 0;
  const check = (count: number, limit: number, what: string, hint = '') => {
    if (count <= limit) return;
    const message = `Too many ${what} in ${where}${hint}: the limit is ${limit.toLocaleString('en')}.`;
    throw new TabsideError('LIMIT_EXCEEDED', message, { details: { limit } });
  };
  const child = (step: string | number, item: unknown) => {
    check(path.push(step), MAX_DEPTH, 'levels', ', which may contain itself');
    const copy = visit(item);
    path.pop();
    return copy;
  };
  const count = (members: unknown[]) => {
    items += members.length;
    check(items, limits.items, 'items');
  };
  const visit = (item: unknown): Json => {
    if (typeof item === 'string') {
      characters += item.length;
      if (path.at(-2) !== 'source') text += item.length; // media has limits of its own
      check(text, limits.characters, 'characters');
      check(characters, CALL.characters, 'characters');
      return item;
    }
    if (item === null || typeof item === 'boolean' || Number.isFinite(item)) return item as Json;
    if (Array.isArray(item)) {
      count(item);
      return Array.from(item, (member, index) => child(index, member));
    }
    if (isRecord(item)) {
      const keys = Object.keys(item);
      const copy: Record<string, Json> = {};
      count(keys);
      for (const key of keys) if (item[key] !== undefined) put(copy, key, child(key, item[key]));
      return copy;
    }
    if (typeof item === 'function' && onFunction) return onFunction(item as never);
    const kind = typeof item === 'number' || item === undefined ? item : `a ${item.constructor?.name}`;
    throw new TabsideError('INVALID_VALUE', `${path.join('.')} is not JSON: it is ${kind}.`);
  };
  if (Array.isArray(value)) check(value.length, limits.length, 'items');
  return visit(value);
}

/** A model or a user may write the key `__proto__`, which assignment would take as the prototype. */
export function put(parent: Record<string | number, Json>, key: string | number, value: Json): void {
  if (key === '__proto__')
    Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  else parent[key] = value;
}

/** A plain object, from any realm. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

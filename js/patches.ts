import { put } from './json.ts';
import type { Json, Patch } from './types.ts';

type Container = Record<string | number, Json>;

/** A new value with the patches applied. It shares every subtree that they did not touch. */
export function applyPatches(value: Json | undefined, patches: readonly Patch[]): Json {
  const root: Container = { value: value ?? null };
  const fresh = new Set<unknown>();
  for (const [operation, path, given] of patches) {
    if (operation === 'close') continue;
    let parent = root;
    let key: string | number = 'value';
    for (const step of path) {
      let child = parent[key] as Json;
      if (!fresh.has(child)) {
        child = Array.isArray(child) ? child.slice() : { ...(child as Container) };
        fresh.add(child);
        put(parent, key, child);
      }
      parent = child as Container;
      key = step;
    }
    put(parent, key, operation === 'set' ? given : parent[key] + given);
  }
  return root.value as Json;
}

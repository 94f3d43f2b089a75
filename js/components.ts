import { TabsideError } from '../worker/errors.ts';
import type { Json } from '../worker/protocol.ts';
import type { UiNode } from './chat/types.ts';
import { isRecord, toJson } from './json.ts';
import { isStandard, jsonSchemaOf, type Schema } from './schema.ts';

export interface ComponentOptions {
  name: string;
  description?: string;
  props?: Record<string, Schema>;
  /** Absent for a leaf. The components in a list need not be roots. */
  children?: false | 'text' | 'any' | readonly ExposedComponent[];
  maxChildren?: number;
  /** A component that takes `FallbackProps`. It stands in while props are unfinished or invalid, or after a throw. */
  fallback?: unknown;
}

export interface ExposedComponent<Component = unknown> extends ComponentOptions {
  component: Component;
}

export interface FallbackProps {
  /** The name of the component that is not shown. */
  tag: string;
  /** `failed` if the component threw. */
  status: 'pending' | 'invalid' | 'failed';
  /** As far as the model has written them, and unchecked. */
  partialProps: Readonly<Record<string, unknown>>;
}

/** Lets a model use `component`, which may be anything that your renderer knows how to mount. */
export function exposeComponent<Component>(
  component: Component,
  options: ComponentOptions,
): ExposedComponent<Component> {
  return { ...options, component };
}

export function fallbackProps({ name, status, props }: UiNode): FallbackProps {
  return { tag: name, status: status === 'ready' ? 'failed' : status, partialProps: props };
}

/** Every component that can be reached from `roots`. */
export function componentsByName(roots: readonly ExposedComponent[]): Map<string, ExposedComponent> {
  const all = new Set(roots);
  for (const { children } of all) if (Array.isArray(children)) for (const child of children) all.add(child);
  return new Map([...all].map((exposed) => [exposed.name, exposed]));
}

/** Lists each component once, after its children, which it names by index. */
export function describeComponents(roots: unknown): Json {
  const indexes = new Map<unknown, number>();
  const all: Json[] = [];
  const describeAll = (list: unknown): number[] => {
    if (!Array.isArray(list) || !list.every(isRecord)) {
      throw new TabsideError('INVALID_COMPONENT', 'Components must be a list of what exposeComponent gives.');
    }
    return list.map(describe);
  };
  const describe = (exposed: Record<string, unknown>): number => {
    const known = indexes.get(exposed);
    if (known === -1) throw new TabsideError('INVALID_COMPONENT', `${exposed.name} lists itself: use children: 'any'.`);
    if (known !== undefined) return known;
    indexes.set(exposed, -1);
    const { component: _component, fallback: _fallback, props, children, ...rest } = exposed;
    const schemas = Object.entries(props ?? {});
    const record = {
      ...rest,
      props: Object.fromEntries(
        schemas.map(([name, schema]) => [name, jsonSchemaOf(schema, `${String(rest.name)}.${name}`)]),
      ),
      optionalProps: schemas.filter(([, schema]) => acceptsAbsence(schema)).map(([name]) => name),
      children: Array.isArray(children) ? describeAll(children) : children,
    };
    indexes.set(exposed, all.push(toJson(record, 'components')) - 1);
    return all.length - 1;
  };
  return { roots: describeAll(roots), all };
}

function acceptsAbsence(schema: unknown): boolean {
  const verdict = isStandard(schema) && schema['~standard'].validate(undefined);
  return verdict && 'value' in verdict && !verdict.issues;
}

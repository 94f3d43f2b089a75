/** Schemas as users write them: JSON Schema, or any Standard Schema that can emit one. */
import { TabsideError } from '../worker/errors.ts';
import type { Json } from '../worker/protocol.ts';
import { SCHEMA, toJson } from './json.ts';
import type { Scope } from './scope.ts';

export type JsonSchema = boolean | { readonly [keyword: string]: unknown };

type Issue = {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
};
type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly jsonSchema?: { readonly input: (options: { target: 'draft-2020-12' }) => Record<string, unknown> };
    readonly types?: { readonly output: Output } | undefined;
  };
}

export type Schema = StandardSchema | JsonSchema;

/** The type of a schema's values. JSON Schema carries none, so it gives `Otherwise`. */
export type Infer<S, Otherwise = unknown> = S extends StandardSchema<infer Output> ? Output : Otherwise;

const emitted = new WeakMap<StandardSchema, Json>();

export function isStandard(schema: unknown): schema is StandardSchema {
  return !!(schema as StandardSchema | undefined)?.['~standard'];
}

export function jsonSchemaOf(schema: unknown, where: string): Json {
  if (!isStandard(schema)) return toJson(schema ?? null, where, undefined, SCHEMA);
  try {
    const emit = schema['~standard'].jsonSchema?.input;
    if (!emit) throw new Error('its library cannot emit one');
    const json = emitted.get(schema) ?? toJson(emit({ target: 'draft-2020-12' }), where);
    emitted.set(schema, json);
    return json;
  } catch (cause) {
    throw new TabsideError('INVALID_SCHEMA', `${where} has no JSON Schema: ${(cause as Error).message}`, { cause });
  }
}

/** The schema's own validator, if it has one. The converted value stays in the scope. */
export function lendValidator(schema: unknown, scope: Scope): Json | undefined {
  if (!isStandard(schema)) return;
  return scope.lend(async (value) => {
    const verdict = await schema['~standard'].validate(value);
    if (!verdict.issues) return { index: scope.converted.push(verdict.value) - 1 };
    const steps = ({ path = [] }: Issue) => path.map((step) => String(typeof step === 'object' ? step.key : step));
    return { issues: verdict.issues.map((issue) => [steps(issue), issue.message]) };
  });
}

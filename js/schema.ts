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

type EmitOptions = { target: 'draft-2020-12'; libraryOptions?: Record<string, unknown> };

export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly vendor?: string;
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
    readonly jsonSchema?: { readonly input: (options: EmitOptions) => Record<string, unknown> };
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
    const own = schema['~standard'].vendor === 'zod' && { libraryOptions: { override: keepFlags } };
    const json = emitted.get(schema) ?? toJson(emit({ target: 'draft-2020-12', ...own }), where);
    emitted.set(schema, json);
    return json;
  } catch (cause) {
    throw new TabsideError('INVALID_SCHEMA', `${where} has no JSON Schema: ${(cause as Error).message}`, { cause });
  }
}

type Patterned = { pattern?: string; allOf?: Patterned[] };
type ZodDefinition = { pattern?: RegExp; checks?: ZodNode[] };
type ZodNode = { _zod: { def: ZodDefinition } };

/** Zod emits a regular expression without its flags, which would refuse here what the schema itself accepts. */
function keepFlags({ zodSchema, jsonSchema }: { zodSchema: ZodNode; jsonSchema: Patterned }): void {
  for (const { _zod } of [zodSchema, ...(zodSchema._zod.def.checks ?? [])]) {
    const { source, flags = '' } = _zod.def.pattern ?? {};
    const modifiers = flags.replace(/[^ims]/g, '');
    const place = modifiers && [jsonSchema, ...(jsonSchema.allOf ?? [])].find(({ pattern }) => pattern === source);
    if (place) place.pattern = `(?${modifiers}:${source})`;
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

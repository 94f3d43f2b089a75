/** A chat's options as Python reads them. */
import { TabsideError } from '../../worker/errors.ts';
import { componentsByName, type ExposedComponent } from '../components.ts';
import { isRecord } from '../json.ts';
import { describeOptions, type RunTool } from '../options.ts';
import { isStandard } from '../schema.ts';
import type { Scope } from '../scope.ts';
import type { Json } from '../types.ts';
import type { ChatOptions, ChatTool, NamedTool } from './types.ts';

export function describeChat(given: ChatOptions, scope: Scope, runTool?: RunTool) {
  const { model, transport, loadOptions: _load, saved: _saved, schema, tools: listed, ...rest } = given;
  if ((model && transport) || (schema && rest.structuredOutput)) {
    const pair = model && transport ? "'model' or 'transport'" : "'schema' or 'structuredOutput'";
    throw new TabsideError('INVALID_OPTION', `Give ${pair}, not both.`);
  }
  if (typeof (listed ?? {}) !== 'object')
    throw new TabsideError('INVALID_OPTION', "'tools' must be an object or a list.");
  const tools: Record<string, ChatTool> = Object.create(null);
  const gates: Record<string, Json> = Object.create(null);
  for (const [name, entry] of Object.entries(listed ?? {})) {
    if (!isRecord(entry)) throw new TabsideError('INVALID_TOOL', `tools.${name} is not a tool.`);
    const { needsApproval: gate, ...tool } = entry as Partial<NamedTool>;
    const key = Array.isArray(listed) ? (tool.name ?? '') : name;
    if (tools[key]) throw new TabsideError('INVALID_TOOL', `Two tools are named '${key}'.`);
    tools[key] = tool;
    const converted = (args: number) => (isStandard(tool.inputSchema) ? scope.converted[args] : args) as never;
    gates[key] =
      typeof gate === 'function' ? scope.lend(async (args: number) => !!(await gate(converted(args)))) : !!gate;
  }
  const options = describeOptions({ ...rest, ...(schema && { structuredOutput: { schema } }), tools }, scope, runTool);
  const checked = [...componentsByName(rest.components ?? [])].filter(([, { props }]) =>
    Object.values(props ?? {}).some(isStandard),
  );
  const propsChecks = Object.fromEntries(checked.map(([name, exposed]) => [name, lendPropsCheck(exposed, scope)]));
  return { options, gates, propsChecks };
}

function lendPropsCheck(exposed: ExposedComponent, scope: Scope): Json {
  return scope.lend(async (props: Record<string, unknown>) => {
    for (const [name, schema] of Object.entries(exposed.props ?? {})) {
      if (!isStandard(schema)) continue;
      const verdict = await schema['~standard'].validate(props[name]);
      if (verdict.issues) return null;
      if (verdict.value !== undefined) props[name] = verdict.value;
    }
    return scope.converted.push(props) - 1;
  });
}

/** Options as Python reads them: JSON, with the user's functions and schemas lent through a scope. */
import { TabsideError } from '../worker/errors.ts';
import type { Json } from '../worker/protocol.ts';
import { describeComponents } from './components.ts';
import { deepFreeze, isRecord, toJson } from './json.ts';
import { describeMedia } from './media.ts';
import { jsonSchemaOf, lendValidator } from './schema.ts';
import type { Scope } from './scope.ts';
import type { Tool, ToolContext } from './tools.ts';
import type { GenerateOptions } from './types.ts';

/** Runs an executor. The model uses it to notice a tool that calls back into it. */
export type RunTool = (run: () => unknown, signal: AbortSignal) => unknown;

/** Takes `signal` out of options that may be anything at all. */
export function splitSignal<Options extends { signal?: AbortSignal | undefined }>(options: Options) {
  if (!isRecord(options)) throw new TabsideError('INVALID_OPTION', 'The options must be an object.');
  const { signal, ...rest } = options as Options;
  if (signal != null && typeof signal.addEventListener !== 'function') {
    throw new TabsideError('INVALID_OPTION', "'signal' must be an AbortSignal.");
  }
  return [signal ?? undefined, rest] as const;
}

/** Whatever is not understood here goes on as it is, for Python to refuse by name. */
export function describeOptions(
  options: Omit<GenerateOptions, 'signal'>,
  scope: Scope,
  runTool: RunTool = (run) => run(),
): Json {
  const { tools, structuredOutput: output, components, toolPhase } = options;
  if (tools != null && !isRecord(tools)) {
    throw new TabsideError('INVALID_OPTION', "'tools' must be an object that maps each name to a tool.");
  }
  const described = {
    ...options,
    tools: tools && Object.entries(tools).map(([name, tool]) => describeTool(name, tool, scope, runTool)),
    structuredOutput: output && {
      ...output,
      schema: jsonSchemaOf(output.schema, 'structuredOutput.schema'),
      validate: lendValidator(output.schema, scope),
    },
    components: components && describeComponents(components),
    media: describeMedia(options.media, scope),
    toolPhase: typeof toolPhase === 'function' ? lendPhase(toolPhase, scope) : toolPhase,
  };
  return toJson(described, 'options', (fn) => scope.lend(fn));
}

/** A selector is synchronous: a promise is no decision. */
export function lendPhase(select: NonNullable<GenerateOptions['toolPhase']>, scope: Scope): Json {
  return scope.lend((context: Parameters<typeof select>[0]) => {
    const decision = select(deepFreeze(context));
    return decision instanceof Promise ? 'a promise' : decision;
  });
}

export function describeTool(name: string, tool: Tool, scope: Scope, runTool: RunTool): unknown {
  if (!isRecord(tool as unknown)) throw new TabsideError('INVALID_TOOL', `tools.${name} must be made by defineTool.`);
  const { inputSchema, execute } = tool;
  const validate = lendValidator(inputSchema, scope);
  const run = (call: Omit<ToolContext, 'signal'> & { arguments: number }, { signal }: { signal: AbortSignal }) => {
    const { arguments: args, ...context } = call;
    return runTool(() => tool.execute?.(validate ? scope.converted[args] : args, { ...context, signal }), signal);
  };
  return {
    ...tool,
    name,
    inputSchema: inputSchema === undefined ? undefined : jsonSchemaOf(inputSchema, `tools.${name}.inputSchema`),
    validate,
    execute: typeof execute === 'function' ? scope.lend(run, `the result of ${name}`) : execute,
  };
}

/** Streams made from an engine's events. The parsers are the core's, so each event goes to Python and back. */
import { toWire } from '../../worker/errors.ts';
import { toJson } from '../json.ts';
import { runtime } from '../runtime.ts';
import type {
  Engine,
  EngineEvent,
  EngineMessage,
  GenerateOpts,
  ModelClient,
  ThinkingSplitOpts,
  ToolCallParseOpts,
} from './types.ts';

type Events = AsyncIterable<EngineEvent>;

/** Turns each `<tool_call>` envelope among the tokens into one `tool_call` event. Nothing is validated. */
export function parseToolCalls(source: Events, { generateId, ...options }: ToolCallParseOpts = {}): Events {
  return parse(source, 'calls', options, generateId);
}

/** Turns the tokens between the tags into `thinking` events. */
export function splitThinking(source: Events, options: ThinkingSplitOpts = {}): Events {
  return parse(source, 'thinking', options);
}

export function createEngineModelClient(engine: Engine, id = `local:${engine.model.modelId}`): ModelClient {
  return {
    id,
    supportsTools: engine.capabilities.supportsTools,
    async *chat(request, signal) {
      let lowered: [EngineMessage[], GenerateOpts];
      try {
        lowered = await runtime().host.python.call('engine_api.lower', toJson(request, 'request'));
      } catch (error) {
        const { code, message } = toWire(error);
        yield { kind: 'error', message, code, retryable: false };
        return;
      }
      for await (const event of engine.generate(lowered[0], { ...lowered[1], signal })) {
        if (event.kind === 'token') yield { kind: 'text', text: event.text };
        else if (event.kind === 'usage')
          yield { kind: 'usage', usage: { promptTokens: event.promptTokens, outputTokens: event.outputTokens } };
        else if (event.kind === 'error')
          yield { kind: 'error', message: event.message, code: event.code, retryable: event.recoverable };
        else yield event;
      }
    },
  };
}

async function* parse(source: Events, name: string, options: object, generateId?: () => string): Events {
  const { python } = runtime().host;
  const handle = await python.call<number>('engine_api.parser', { name, options: toJson(options, 'options') });
  // A token without text marks the end of the stream.
  const step = async (event: { kind: string; text?: string }) => {
    const results = await python.call<(EngineEvent | null)[]>('engine_api.parse', {
      handle,
      kind: event.kind,
      text: event.text,
    });
    for (const result of results) if (result?.kind === 'tool_call' && generateId) result.id = generateId();
    return results.map((result) => result ?? (event as EngineEvent));
  };
  try {
    for await (const event of source) yield* await step(event);
    yield* await step({ kind: 'token' });
  } finally {
    python.call('engine_api.forget', handle).catch(() => {});
  }
}

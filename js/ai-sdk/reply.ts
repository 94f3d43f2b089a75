/** From a generation's events to the AI SDK's stream parts. */
import type {
  LanguageModelV4FinishReason,
  LanguageModelV4Usage,
  LanguageModelV4StreamPart as Part,
  SharedV4Warning,
} from '@ai-sdk/provider';
import type { Generation } from '../generation.ts';
import { toJson } from '../json.ts';
import type { LanguageModel } from '../model.ts';
import type { GenerationResult, StopReason, Usage } from '../types.ts';
import type { Request } from './request.ts';

const FINISH: Partial<Record<StopReason, LanguageModelV4FinishReason['unified']>> = {
  complete: 'stop',
  stopString: 'stop',
  toolCalls: 'tool-calls',
  maxRounds: 'tool-calls',
  maxTokens: 'length',
  contextLimit: 'length',
};

export async function streamParts(model: LanguageModel, request: Request, signal?: AbortSignal) {
  const warnings = [...request.warnings, ...(await settingWarnings(model, request))];
  signal?.throwIfAborted();
  const generation = model.generate(request.messages, { ...request.options, signal });
  const parts = partsOf(generation, signal);
  return new ReadableStream<Part>({
    start: (controller) => controller.enqueue({ type: 'stream-start', warnings }),
    async pull(controller) {
      const { done, value } = await parts.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => generation.cancel(),
  });
}

async function settingWarnings(model: LanguageModel, request: Request): Promise<SharedV4Warning[]> {
  const { tools: _tools, toolChoice: _choice, toolPhase: _phase, media: _media, ...settings } = request.options;
  const value = { model: model.handle, options: toJson(settings, 'options') };
  const warnings = await model.host.python.call<GenerationResult['warnings']>('ai_sdk.warnings', value);
  return warnings.map(({ option, message }) => ({
    type: 'unsupported',
    feature: option === 'maxTokensPerRound' ? 'maxOutputTokens' : option,
    details: message,
  }));
}

async function* partsOf(generation: Generation, signal?: AbortSignal): AsyncGenerator<Part> {
  let open: 'text' | 'reasoning' | undefined;
  let blocks = 0;
  function* enter(kind?: typeof open): Generator<Part> {
    if (kind === open) return;
    if (open) yield { type: `${open}-end`, id: `${blocks++}` };
    open = kind;
    if (kind) yield { type: `${kind}-start`, id: `${blocks}` };
  }

  let last: Part;
  try {
    for await (const event of generation) {
      if (event.type === 'text' || event.type === 'reasoning') {
        yield* enter(event.type);
        yield { type: `${event.type}-delta`, id: `${blocks}`, delta: event.text };
      } else if (event.type === 'toolCall' || event.type === 'toolValidationError') {
        yield* enter();
        // A bad call goes on as the model wrote it, for the SDK to refuse or repair.
        yield* callParts(
          event.type === 'toolCall'
            ? { ...event.call, arguments: JSON.stringify(event.call.arguments) }
            : event.request,
        );
      }
    }
    const { stopReason, usage } = await generation.result();
    last = finish(FINISH[stopReason] ?? 'other', stopReason, usage);
  } catch (error) {
    // So does an answer that misses its schema: the SDK has the text, and an error of its own for that.
    const invalid = (error as { code?: string }).code === 'INVALID_OUTPUT';
    last = invalid ? finish('stop', 'invalidOutput') : { type: 'error', error };
  }
  signal?.throwIfAborted();
  yield* enter();
  yield last;
}

function callParts({ id, name: toolName, arguments: input }: { id: string; name: string; arguments: string }): Part[] {
  return [
    { type: 'tool-input-start', id, toolName },
    { type: 'tool-input-delta', id, delta: input },
    { type: 'tool-input-end', id },
    { type: 'tool-call', toolCallId: id, toolName, input },
  ];
}

function finish(unified: LanguageModelV4FinishReason['unified'], raw: string, counts?: Usage): Part {
  const total = counts?.inputTokens ?? undefined;
  const cacheRead = counts?.cachedInputTokens ?? undefined;
  const noCache = total === undefined || cacheRead === undefined ? undefined : total - cacheRead;
  const usage: LanguageModelV4Usage = {
    inputTokens: { total, noCache, cacheRead, cacheWrite: undefined },
    outputTokens: { total: counts?.outputTokens ?? undefined, text: undefined, reasoning: undefined },
  };
  return { type: 'finish', finishReason: { unified, raw }, usage };
}

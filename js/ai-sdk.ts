/** A tabside model as a language model of the AI SDK. A call is one turn: the SDK runs the tools and judges values. */
import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import { TabsideError } from '../worker/errors.ts';
import { streamParts } from './ai-sdk/reply.ts';
import { type LanguageModelSettings, readRequest } from './ai-sdk/request.ts';
import type { LanguageModel } from './model.ts';

export type { LanguageModelSettings };

/** The model stays yours to unload. */
export function languageModel(model: LanguageModel, settings: LanguageModelSettings = {}): LanguageModelV4 {
  if (typeof model?.generate !== 'function') {
    throw new TabsideError('INVALID_MODEL', 'languageModel takes a loaded model: await loadLanguageModel(...) first.');
  }
  const doStream = async (call: LanguageModelV4CallOptions) => ({
    stream: await streamParts(model, readRequest(call, settings), call.abortSignal),
  });
  return {
    specificationVersion: 'v4',
    provider: 'tabside',
    modelId: model.info.model,
    supportedUrls: {},
    doStream,
    doGenerate: async (call) => collect((await doStream(call)).stream),
  };
}

async function collect(stream: ReadableStream<LanguageModelV4StreamPart>): Promise<LanguageModelV4GenerateResult> {
  const content: LanguageModelV4Content[] = [];
  const reader = stream.getReader();
  let warnings: LanguageModelV4GenerateResult['warnings'] = [];
  for (;;) {
    // The stream always ends with `finish` or `error`.
    const part = (await reader.read()).value as LanguageModelV4StreamPart;
    if (part.type === 'error') throw part.error;
    if (part.type === 'finish') return { content, warnings, finishReason: part.finishReason, usage: part.usage };
    if (part.type === 'stream-start') warnings = part.warnings;
    if (part.type === 'tool-call') content.push(part);
    if (part.type === 'text-start') content.push({ type: 'text', text: '' });
    if (part.type === 'reasoning-start') content.push({ type: 'reasoning', text: '' });
    if (part.type === 'text-delta' || part.type === 'reasoning-delta') {
      (content.at(-1) as { text: string }).text += part.delta;
    }
  }
}

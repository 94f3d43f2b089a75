/** From the AI SDK's call options to the arguments of `generate`. */
import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
  LanguageModelV4ToolResultOutput,
  SharedV4Warning,
} from '@ai-sdk/provider';
import { TabsideError } from '../../worker/errors.ts';
import type { MediaOptions, MediaPart } from '../media.ts';
import type { AssistantPart, GenerateOptions, Json, Message, Sampling, TextPart, ToolMessage } from '../types.ts';

/** Defaults for each call. `providerOptions.tabside` and then the SDK's own settings override them. */
export interface LanguageModelSettings
  extends Sampling,
    Pick<GenerateOptions, 'maxTokensPerRound' | 'reasoning' | 'stopStrings' | 'toolPhase'> {
  /** Limits for the images and audio in a prompt. */
  media?: Omit<MediaOptions, 'resolve'>;
}

export interface Request {
  messages: Message[];
  options: GenerateOptions;
  warnings: SharedV4Warning[];
}

const unsupported = (what: string) => new TabsideError('FEATURE_UNSUPPORTED', `tabside does not support ${what}.`);

export function readRequest(call: LanguageModelV4CallOptions, defaults: LanguageModelSettings): Request {
  const { temperature, topP, topK, presencePenalty, frequencyPenalty, seed, responseFormat: format, toolChoice } = call;
  const { media, ...settings }: LanguageModelSettings = { ...defaults, ...call.providerOptions?.tabside };
  const effort = call.reasoning === 'provider-default' ? undefined : call.reasoning;
  const warnings: SharedV4Warning[] = [];
  if (effort && effort !== 'none') {
    warnings.push({ type: 'compatibility', feature: 'reasoning', details: 'Reasoning is on or off, with no levels.' });
  }

  const tools = (call.tools ?? []).map((tool) => {
    if (tool.type !== 'function') throw unsupported(`the provider tool '${tool.name}'`);
    if (tool.inputExamples?.length) warnings.push({ type: 'unsupported', feature: `inputExamples of ${tool.name}` });
    return [tool.name, { description: tool.description, inputSchema: tool.inputSchema }];
  });
  const files: Blob[] = [];
  const messages = call.prompt.flatMap((message) => readMessage(message, files));
  const resolve = ({ source }: MediaPart) => ({ blob: files[Number(source.value)] as Blob });

  const given = {
    ...{ temperature, topP, topK, presencePenalty, frequencyPenalty, seed },
    maxTokensPerRound: call.maxOutputTokens,
    stopStrings: call.stopSequences,
    reasoning: effort && effort !== 'none',
    tools: tools.length ? Object.fromEntries(tools) : undefined,
    // The SDK says `auto` when its user says nothing, which must leave room for `toolPhase`.
    toolChoice:
      toolChoice?.type === 'tool'
        ? { name: toolChoice.toolName }
        : toolChoice?.type === 'auto'
          ? undefined
          : toolChoice?.type,
    structuredOutput:
      format?.type === 'json'
        ? { schema: { title: format.name, description: format.description, ...format.schema } }
        : undefined,
    media: files.length ? { images: {}, audio: {}, ...media, resolve } : undefined,
  };
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  return { messages, options: { ...settings, ...Object.fromEntries(set), maxRounds: 1 }, warnings };
}

function readMessage(message: LanguageModelV4Message, files: Blob[]): Message[] {
  if (message.role === 'system') return [{ role: 'system', content: message.content }];
  if (message.role === 'user') {
    const content = message.content.map((part) => (part.type === 'text' ? text(part.text) : readFile(part, files)));
    return [{ role: 'user', content }];
  }
  if (message.role === 'tool') {
    return message.content.map((part) => {
      if (part.type !== 'tool-result') throw unsupported(`'${part.type}' parts`);
      return readResult(part.toolCallId, part.output);
    });
  }
  const content = message.content.map((part): AssistantPart => {
    if (part.type === 'text' || part.type === 'reasoning') return { type: part.type, text: part.text };
    if (part.type !== 'tool-call') throw unsupported(`'${part.type}' parts in an assistant message`);
    return { type: 'toolCall', id: part.toolCallId, name: part.toolName, arguments: part.input as Json };
  });
  return [{ role: 'assistant', content }];
}

const text = (value: string): TextPart => ({ type: 'text', text: value });

/** Bytes stay on the page, in `files`, and the part names their place there. */
function readFile({ data, mediaType }: LanguageModelV4FilePart, files: Blob[]): TextPart | MediaPart {
  if (data.type === 'text') return text(data.text);
  if (data.type !== 'data') throw unsupported(`files given by ${data.type}`);
  const [kind, subtype = '*'] = mediaType.toLowerCase().split('/');
  const bytes = typeof data.data === 'string' ? fromBase64(data.data) : data.data;
  if (kind === 'text') return text(decode(bytes));
  if (kind !== 'image' && kind !== 'audio') throw unsupported(`files of type ${mediaType}`);
  const blob = new Blob([bytes as BlobPart], subtype === '*' ? {} : { type: mediaType });
  return { type: kind, source: { type: 'file', value: String(files.push(blob) - 1) } };
}

function fromBase64(value: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(value.replaceAll('-', '+').replaceAll('_', '/'));
  } catch (cause) {
    throw new TabsideError('INVALID_MEDIA', "A file's data must be bytes or base64.", { cause });
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new TabsideError('INVALID_MEDIA', 'A text file must be UTF-8.', { cause });
  }
}

function readResult(callId: string, output: LanguageModelV4ToolResultOutput): ToolMessage {
  const completed = (value: unknown): ToolMessage => ({
    role: 'tool',
    callId,
    status: 'completed',
    output: value as Json,
  });
  const failed = (message: string): ToolMessage => ({ role: 'tool', callId, status: 'failed', error: { message } });
  switch (output.type) {
    case 'text':
    case 'json':
      return completed(output.value);
    case 'error-text':
      return failed(output.value);
    case 'error-json':
      return failed(JSON.stringify(output.value));
    case 'execution-denied':
      return failed(`The user denied this call. ${output.reason ?? ''}`.trim());
    case 'content': {
      const texts = output.value.filter((part) => part.type === 'text');
      if (texts.length < output.value.length) throw unsupported('anything but text in a tool result');
      return completed(texts.map((part) => part.text).join('\n'));
    }
  }
}

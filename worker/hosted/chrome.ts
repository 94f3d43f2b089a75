/**
 * Chrome's Prompt API, which exists only on the page. Each method is one native call: when to make
 * it is decided in `py/tabside/_transports/chrome.py`. Releasing a handle destroys its session or
 * closes its bitmap.
 */
import type {
  CreateSession,
  NativeCall,
  NativeChunk,
  NativeOptions,
  NativePrompt,
  NativeSession,
  PromptApi,
} from '../chrome/api.ts';
import { toNative, type WireMessage } from '../chrome/messages.ts';
import { TabsideError } from '../errors.ts';
import type { HostContext, HostMethods } from '../host.ts';
import { decodeImage } from '../shared/decode-image.ts';

const api = globalThis as PromptApi;

/** `custom` is the application's own prompt, or a handle to it. */
interface Custom {
  custom?: number | NativePrompt | null;
}

interface SessionCall extends Custom {
  session: number;
  messages: WireMessage[];
  schema: object | null;
}

function customOf({ custom }: Custom, { objects }: HostContext): NativePrompt | undefined {
  if (!custom) return;
  const prompt = typeof custom === 'number' ? objects.get<NativePrompt | undefined>(custom) : custom;
  // Chrome would read a lone message as the text "[object Object]".
  if (typeof prompt?.messages === 'string' || Array.isArray(prompt?.messages)) return prompt;
  throw new TabsideError('INVALID_OPTION', 'transformRequest must give { messages }, as a string or a list.');
}

/** Chrome's error names are ambiguous, so Python is given all there is to know. */
async function native<T>(call: () => T | Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (cause) {
    const { name, message = String(cause), requested, quota } = Object(cause);
    throw new TabsideError('ENGINE_ERROR', `${name ?? 'Error'}: ${message}`, {
      cause,
      details: { name, requested, quota },
    });
  }
}

function keep(session: NativeSession, { objects }: HostContext) {
  // A supplied session's teardown may never settle, so it is not awaited.
  const handle = objects.put(session, () => void Promise.resolve(session.destroy()).catch(reportError));
  return { handle, contextWindow: session.contextWindow ?? null };
}

async function availability(value: Custom & { options: NativeOptions }, context: HostContext): Promise<string> {
  if (typeof api.LanguageModel?.availability !== 'function') return 'missing';
  const options = { ...value.options, ...customOf(value, context)?.sessionOptions };
  const status = await native(() => api.LanguageModel?.availability(options));
  return ['available', 'downloadable', 'downloading', 'unavailable'].find((known) => known === status) ?? 'unknown';
}

async function describe() {
  // Chrome ignores an option that it does not know, which shows in that it never reads it.
  let toolsDictionary = false;
  const probe = {
    get tools() {
      toolsDictionary = true;
      return [];
    },
    expectedOutputs: [{ type: 'text', languages: ['en'] }],
  };
  await native(() => api.LanguageModel?.availability(probe)).catch(() => {});
  const classes = [api.LanguageModelToolCall, api.LanguageModelToolSuccess, api.LanguageModelToolError];
  return {
    runtime: { userAgent: navigator.userAgent, secureContext: isSecureContext },
    nativeInterface: {
      languageModel: typeof api.LanguageModel?.create === 'function',
      constructors: classes.every((value) => typeof value === 'function'),
      toolsDictionary,
    },
  };
}

/** Emits the fraction downloaded. `factory` is a handle to the application's `createSession`. */
function create(
  value: Custom & { options: NativeOptions; messages: WireMessage[]; factory: number | null },
  context: HostContext,
) {
  return native(async () => {
    const options: NativeOptions = {
      ...value.options,
      ...(value.messages.length > 0 && !value.custom && { initialPrompts: toNative(value.messages, context.objects) }),
      monitor: (monitor) =>
        monitor.addEventListener('downloadprogress', (event) => {
          const { loaded, total } = event as ProgressEvent;
          context.emit(loaded / (total || 1));
        }),
      ...customOf(value, context)?.sessionOptions,
      signal: context.signal,
    };
    const factory = value.factory ? context.objects.get<CreateSession>(value.factory) : undefined;
    return keep((await (factory ? factory(options) : api.LanguageModel?.create(options))) as NativeSession, context);
  });
}

/** Gives null for a supplied session that cannot be cloned. */
async function clone(handle: number, context: HostContext) {
  const copy = await native(() => context.objects.get<NativeSession>(handle).clone?.({ signal: context.signal }));
  return copy ? keep(copy, context) : null;
}

function promptOf(call: SessionCall, context: HostContext): [NativePrompt['messages'], object] {
  const custom = customOf(call, context);
  if (custom) return [custom.messages, custom.options ?? {}];
  // The prompt already describes the schema, in fewer tokens than Chrome would.
  const constraint = call.schema && { responseConstraint: call.schema, omitResponseConstraintInput: true };
  return [toNative(call.messages, context.objects), constraint ?? {}];
}

/** The session's tokens once it has read the prompt. */
function measure(call: SessionCall, context: HostContext): Promise<number | null> {
  const session = context.objects.get<NativeSession>(call.session);
  return native(async () => {
    const added = await session.measureContextUsage?.(...promptOf(call, context));
    return added === undefined ? null : (session.contextUsage ?? 0) + added;
  });
}

/** Emits text, tool calls, and `{ overflow: true }` if Chrome drops old turns. Gives its tokens before and after. */
function prompt(call: SessionCall, context: HostContext): Promise<(number | null)[]> {
  const { signal, emit, objects } = context;
  const session = objects.get<NativeSession>(call.session);
  const before = session.contextUsage ?? null;
  const onOverflow = () => emit({ overflow: true });
  session.addEventListener?.('contextoverflow', onOverflow);
  return native(async () => {
    const [input, options] = promptOf(call, context);
    // Cancelling the stream would not cancel the turn: only the signal does.
    const reader = (await session.promptStreaming(input, { ...options, signal })).getReader();
    const cancel = () => void reader.cancel().catch(() => {});
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    for (let next = await reader.read(); !next.done; next = await reader.read())
      emit(toPlain(next.value as NativeChunk));
    return [before, session.contextUsage ?? null];
  }).finally(() => session.removeEventListener?.('contextoverflow', onOverflow));
}

/** A native call can be neither cloned nor written as JSON, so its fields are copied. */
function toPlain(chunk: NativeChunk): unknown {
  if (typeof chunk === 'string') return chunk;
  if (chunk.type === 'text') return chunk.value;
  if (chunk.type !== 'tool-call') throw new TypeError(`The model gave output of the unknown type ${chunk.type}.`);
  const call = chunk.value as NativeCall;
  return { id: call.callID ?? '', name: String(call.name), arguments: JSON.stringify(call.arguments ?? null) };
}

async function decode(blob: number, { objects }: HostContext): Promise<number> {
  const bitmap = await decodeImage(objects.get(blob));
  return objects.put(bitmap, () => bitmap.close());
}

export const methods = { availability, describe, create, clone, measure, prompt, decode } satisfies HostMethods;

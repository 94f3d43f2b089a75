/** What both APIs find on the page: fake engines that aimock feeds, counts of what is open, and AG-UI's own checks. */
import { verifyEvents } from '@ag-ui/client';
import { EventSchemas } from '@ag-ui/core/schemas';
import { from, lastValueFrom } from 'rxjs';
import { scriptChrome } from '../../tests/support/chrome-script.js';

/** Each count is back at 0 once all has been released. It goes below 0 if something is released twice. */
export const held = { sessions: 0, streams: 0 };

let asked;

/** Resolves when a fake engine is next at work. A real one gives no such sign, so it resolves at once. */
export async function engineAtWork() {
  while (asked === false) await new Promise((resolve) => setTimeout(resolve, 2));
}

export function forgetRequests() {
  asked = false;
}

export async function verify(events) {
  for (const event of events) EventSchemas.parse(event);
  await lastValueFrom(from(events).pipe(verifyEvents()), { defaultValue: null });
}

/** aimock's reply, as OpenAI chunks. */
async function* complete(url, request) {
  held.streams++;
  const ended = new AbortController();
  try {
    const body = JSON.stringify({ ...request, model: 'fake', stream: true });
    const headers = { 'Content-Type': 'application/json' };
    const response = await fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body, signal: ended.signal });
    asked = true;
    if (!response.ok) throw new Error((await response.json()).error.message);
    let rest = '';
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      const events = (rest + piece).split('\n\n');
      rest = events.pop();
      for (const event of events) if (event !== 'data: [DONE]') yield JSON.parse(event.slice('data: '.length));
    }
  } finally {
    ended.abort();
    held.streams--;
  }
}

export function fakeWebLlm(url) {
  let interrupted;
  async function* stream(request) {
    interrupted = false;
    for await (const chunk of complete(url, request)) {
      yield interrupted ? { choices: [{ delta: {}, finish_reason: 'abort' }] } : chunk;
      if (interrupted) return;
    }
  }
  return {
    chat: { completions: { create: async (request) => stream(request) } },
    interruptGenerate() {
      interrupted = true;
    },
  };
}

export function fakeChrome(url) {
  async function* otherwise({ history, input, tools }) {
    const text = (content) => (typeof content === 'string' ? content : JSON.stringify(content));
    const messages = [...history, ...input].map(({ role, content }) => ({ role, content: text(content) }));
    const declared = tools?.map(({ name }) => ({ type: 'function', function: { name } }));
    const calls = [];
    for await (const { choices } of complete(url, { messages, tools: declared })) {
      const { delta = {}, finish_reason: ending } = choices[0] ?? {};
      if (delta.content) yield delta.content;
      for (const { index, id, function: piece } of delta.tool_calls ?? []) {
        calls[index] ??= { callID: id === 'empty' ? '' : id, name: piece.name, arguments: '' };
        calls[index].arguments += piece.arguments ?? '';
      }
      if (ending === 'length') yield { overflow: true };
    }
    for (const call of calls) yield { ...call, arguments: JSON.parse(call.arguments) };
  }
  scriptChrome([], { otherwise });
}

/** Counts the sessions of the Prompt API, real or fake. */
export function countSessions() {
  const counted = (session) => {
    const [clone, destroy] = [session.clone.bind(session), session.destroy.bind(session)];
    held.sessions++;
    session.clone = async (options) => counted(await clone(options));
    session.destroy = () => {
      held.sessions--;
      destroy();
    };
    return session;
  };
  const create = LanguageModel.create.bind(LanguageModel);
  LanguageModel.create = async (options) => counted(await create(options));
}

/** Unmodified WebLLM, as an application would own it. `source` is a catalogue id or a folder's URL. */
export async function realWebLlm(library, source) {
  const { CreateMLCEngine } = await import(library);
  const record = { model_id: source, model: source, model_lib: `${source}model.wasm` };
  const config = source.endsWith('/') ? { appConfig: { model_list: [record] } } : {};
  return CreateMLCEngine(source, config, { temperature: 0 });
}

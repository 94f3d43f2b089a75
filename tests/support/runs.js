/** Drives transports from tests. Bundle it with `site.bundle`, since it imports AG-UI's own checks. */
import { verifyEvents } from '@ag-ui/client';
import { EventSchemas } from '@ag-ui/core/schemas';
import { from, lastValueFrom } from 'rxjs';

let runs = 0;

/** A `RunAgentInput`. A string stands for a user's message. */
export function input(messages, { tools = [], schema, ui, ...rest } = {}) {
  return {
    threadId: 'thread',
    runId: `run-${++runs}`,
    messages: [messages].flat().map((message, at) => ({
      id: `m${at}`,
      ...(typeof message === 'string' ? { role: 'user', content: message } : message),
    })),
    tools,
    context: [],
    forwardedProps: schema ? { hashbrown: { responseSchema: schema, ui } } : {},
    ...rest,
  };
}

export const object = (properties = {}) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

export const tool = (name, properties, description = name) => ({ name, description, parameters: object(properties) });

/** A call and its result, as history. */
export const exchange = (id, name, args, result) => [
  { role: 'assistant', toolCalls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }] },
  { role: 'tool', toolCallId: id, content: '', ...(typeof result === 'string' ? { content: result } : result) },
];

/**
 * Reads one run to its end, and sums it up: `text`, `calls`, `usage`, and `code` and `message` if it
 * failed. Throws if AG-UI's schemas or verifier refuse the events, or if they just stop.
 */
export async function run(transport, given, { signal, onEvent } = {}) {
  const events = [];
  let failure;
  try {
    const response = await transport.send({ input: given, signal });
    for await (const event of response.events) {
      events.push(event);
      await onEvent?.(event, response);
    }
  } catch (error) {
    failure = { code: error.code, message: error.message, retryable: error.retryable };
  }
  for (const event of events) EventSchemas.parse(event);
  await lastValueFrom(from(events).pipe(verifyEvents()), { defaultValue: null });
  if (!failure && events.at(-1)?.type !== 'RUN_FINISHED') throw new Error('The events ended without RUN_FINISHED.');
  const of = (type) => events.filter((event) => event.type === type);
  const joined = (some) => some.map((event) => event.delta).join('');
  return {
    types: events.map((event) => event.type),
    text: joined(of('TEXT_MESSAGE_CONTENT')),
    reasoning: joined(of('REASONING_MESSAGE_CONTENT')),
    calls: of('TOOL_CALL_START').map(({ toolCallId: id, toolCallName: name }) => ({
      id,
      name,
      arguments: JSON.parse(joined(of('TOOL_CALL_ARGS').filter((event) => event.toolCallId === id))),
    })),
    usage: of('RUN_FINISHED')[0]?.usage[0],
    code: null,
    ...failure,
  };
}

/** Waits for something that follows a call's end, such as a release. */
export async function until(holds) {
  while (!(await holds())) await new Promise((resolve) => setTimeout(resolve, 5));
}

/** A part with inline base64, and a resolver for such parts that counts its work. */
export const inline = (type, value, mimeType) => ({ type, source: { type: 'data', value, mimeType } });

export function resolver() {
  const resolve = ({ source }) => {
    resolve.resolved++;
    const blob = new Blob([Uint8Array.from(atob(source.value), (letter) => letter.charCodeAt(0))], {
      type: source.mimeType,
    });
    return { blob, dispose: () => resolve.disposed++ };
  };
  return Object.assign(resolve, { resolved: 0, disposed: 0 });
}

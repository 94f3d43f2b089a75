/**
 * One job of the overhead suite through each interface of the page. An interface sets itself up and gives `run`,
 * which is what is timed and returns the answer, and perhaps `close`.
 */
import '@angular/compiler';
import {
  Component,
  Directive,
  InjectionToken,
  Input,
  inject,
  provideZonelessChangeDetection,
  signal,
} from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { jsonSchema, Output, stepCountIs, streamText } from 'ai';
import { createElement as h } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { createChat, exposeComponent } from 'tabside';
import { TabsideAgent } from 'tabside/ag-ui';
import { languageModel } from 'tabside/ai-sdk';
import { chatResource, renderUi, structuredChatResource, uiChatResource } from 'tabside/angular';
import { useChat, useStructuredChat, useUiChat } from 'tabside/react';
import { scriptedModel } from 'tabside/testing';

const MEDIA = { images: {}, resolve: ({ source }) => ({ blob: new Blob([Uint8Array.fromBase64(source.value)]) }) };
const kit = (status) => [exposeComponent(status, { name: 'Status', props: { value: { type: 'string' } } })];
const parsed = (job, text) => (job.schema || job.uiSchema ? JSON.parse(text) : text);
const messagesOf = (job, content = job.content) => [...job.history, { role: 'user', content }];
const toolsOf = (job, wrap = (schema) => schema) =>
  Object.fromEntries(
    job.tools.map(({ name, description, schema }) => [
      name,
      { description, inputSchema: wrap(schema), execute: job.execute },
    ]),
  );

const optionsOf = (job, components = kit(() => {})) => ({
  ...(job.tools && { tools: toolsOf(job) }),
  ...(job.schema && { structuredOutput: { schema: job.schema } }),
  ...(job.uiSchema && { components }),
  ...(job.picture && { media: MEDIA }),
});

function javascript(model, job) {
  const given = [messagesOf(job), optionsOf(job)];
  if (job.action === 'count') return { run: () => model.countInputTokens(...given) };
  const run = async () => {
    const generation = model.generate(...given);
    await Array.fromAsync(generation);
    const { output, text } = await generation.result();
    return output ?? text;
  };
  return { run };
}

function chatOptions(model, job, components) {
  const { structuredOutput, ...options } = optionsOf(job, components);
  return { model, ...options, ...structuredOutput };
}

/** `show` brings the page up to date, so that rendering is in the time. */
async function chatting(job, { send, restore, show = () => {}, close }) {
  const shown = async (action) => {
    const { error, lastAssistantMessage } = await action;
    if (error) throw error;
    show(lastAssistantMessage);
    return lastAssistantMessage.content;
  };
  if (job.action === 'restore') return { run: () => shown(restore(job.saved)), close };
  if (job.saved) await shown(restore(job.saved));
  return { run: () => shown(send(job.content)), close };
}

function chat(model, job) {
  const { send, restore, dispose, subscribe } = createChat(chatOptions(model, job));
  subscribe(() => {});
  return chatting(job, { send, restore, close: dispose });
}

const textOf = ({ role, content, text }) => (role === 'user' ? (content.at(-1).text ?? content) : text);

function assertShown(host, { ui, text }) {
  if (!host.lastElementChild.textContent.includes(ui?.at(-1).props.value ?? text)) throw new Error('It is not shown.');
}

const reactKit = kit(({ value }) => h('output', null, value));

function ReactPage({ useOwnChat, options, ready }) {
  const chat = useOwnChat(options);
  ready(chat);
  return chat.messages.map((message) => h('article', { key: message.id }, message.ui ?? textOf(message)));
}

function react(model, job) {
  const useOwnChat = job.uiSchema ? useUiChat : job.schema ? useStructuredChat : useChat;
  let chat;
  const props = { useOwnChat, options: chatOptions(model, job, reactKit), ready: (given) => (chat = given) };
  const host = document.body.appendChild(document.createElement('div'));
  const root = createRoot(host);
  flushSync(() => root.render(h(ReactPage, props)));
  const show = (message) => {
    flushSync(() => {});
    assertShown(host, message);
  };
  return chatting(job, { send: chat.sendMessage, restore: chat.restore, show, close: () => root.unmount() });
}

class Status {
  value = '';
}
Input()(Status.prototype, 'value');
Component({ selector: 'output', template: '{{ value }}' })(Status);
const angularKit = kit(Status);

class Generated {
  nodes = signal([]);
  set ui(nodes) {
    this.nodes.set(nodes);
  }
  constructor() {
    renderUi(this.nodes, angularKit);
  }
}
Input()(Generated.prototype, 'ui');
Directive({ selector: '[ui]' })(Generated);

const RESOURCE = new InjectionToken('resource');
class AngularPage {
  chat = inject(RESOURCE)();
  textOf = textOf;
}
const template = `@for (message of chat.messages(); track message.id) {
  <article>@if (message.ui) { <div [ui]="message.ui"></div> } @else { {{ textOf(message) }} }</article>
}`;
Component({ selector: 'app-root', imports: [Generated], template })(AngularPage);

async function angular(model, job) {
  const resource = job.uiSchema ? uiChatResource : job.schema ? structuredChatResource : chatResource;
  const make = () => resource(chatOptions(model, job, angularKit));
  const providers = [provideZonelessChangeDetection(), { provide: RESOURCE, useValue: make }];
  const host = document.body.appendChild(document.createElement('app-root'));
  const application = await bootstrapApplication(AngularPage, { providers });
  const { sendMessage: send, restore } = application.components[0].instance.chat;
  const show = (message) => {
    application.tick();
    assertShown(host, message);
  };
  return chatting(job, { send, restore, show, close: () => application.destroy() });
}

function aiSdk(model, job) {
  const files = job.bytes && Array(job.images).fill({ type: 'file', mediaType: 'image/png', data: job.bytes });
  const options = {
    model: languageModel(model),
    messages: messagesOf(job, files ? [...files, { type: 'text', text: job.request }] : job.request),
    stopWhen: stepCountIs(2),
    ...(job.tools && { tools: toolsOf(job, jsonSchema) }),
    ...(job.schema && { output: Output.object({ schema: jsonSchema(job.schema) }) }),
  };
  const run = async () => {
    const result = streamText(options);
    for await (const { error } of result.fullStream) if (error) throw error;
    return result.output;
  };
  return { run };
}

function runInput(job) {
  const responseSchema = job.schema ?? job.uiSchema;
  return {
    messages: messagesOf(job).map((message, at) => ({ id: `m${at}`, ...message })),
    tools: (job.tools ?? []).map(({ schema, ...tool }) => ({ ...tool, parameters: schema })),
    forwardedProps: responseSchema ? { hashbrown: { responseSchema, ui: !!job.uiSchema } } : {},
  };
}

const transportOf = (model, job) => model.transport(job.picture ? { media: MEDIA } : {});
const resultOf = (job, { id, function: call }) => ({
  id: 'result',
  role: 'tool',
  toolCallId: id,
  content: JSON.stringify(job.execute(JSON.parse(call.arguments))),
});

function transport(model, job) {
  const [own, input] = [transportOf(model, job), { threadId: 'thread', runId: 'run', ...runInput(job) }];
  const run = async () => {
    const events = await Array.fromAsync((await own.send({ input })).events);
    const joined = (type) => events.flatMap((event) => (event.type === type ? event.delta : [])).join('');
    const start = events.find(({ type }) => type === 'TOOL_CALL_START');
    if (!start) return parsed(job, joined('TEXT_MESSAGE_CONTENT'));
    const made = { name: start.toolCallName, arguments: joined('TOOL_CALL_ARGS') };
    const call = { id: start.toolCallId, type: 'function', function: made };
    input.messages.push({ id: 'call', role: 'assistant', toolCalls: [call] }, resultOf(job, call));
    return run();
  };
  return { run };
}

function agUi(model, job) {
  const { messages, ...given } = runInput(job);
  const agent = new TabsideAgent({ transport: transportOf(model, job), initialMessages: messages });
  const run = async () => {
    const { toolCalls, content } = (await agent.runAgent(given)).newMessages.at(-1);
    if (!toolCalls) return parsed(job, content);
    agent.addMessage(resultOf(job, toolCalls[0]));
    return run();
  };
  return { run };
}

const INTERFACES = { javascript, chat, transport, react, angular, aiSdk, agUi };
let current;

/** Takes the job that later calls of `once` run. */
export async function take(job) {
  current = { ...job, content: job.request };
  if (!job.picture) return;
  current.bytes = await (await fetch(job.picture)).bytes();
  const part = { type: 'image', source: { type: 'data', value: current.bytes.toBase64(), mimeType: 'image/png' } };
  current.content = [...Array(job.images).fill(part), { type: 'text', text: job.request }];
}

export async function once(name) {
  const calls = [];
  const execute = (given) => {
    calls.push(given);
    return { celsius: 4 };
  };
  const model = await scriptedModel(current.replies, current.model);
  const { run, close } = await INTERFACES[name](model, { ...current, execute });
  // Queues behind whatever the set-up began, such as a chat's `prepare`.
  await model.prepare([{ role: 'user', content: 'Ready?' }]);
  const start = performance.now();
  const answer = await run();
  const ms = performance.now() - start;
  await close?.();
  await model.unload();
  document.body.replaceChildren();
  return JSON.stringify({ ms, answer, calls });
}

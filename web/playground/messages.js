/** Draws a chat's messages. A message that did not change is the same object, and is left alone. */
import { createUiRenderer } from 'tabside';
import { highlight } from './code.js';
import { $, button, h } from './dom.js';

const NOTES = { stopped: 'Stopped.', truncated: 'Cut short by a limit.', refused: 'The model was not given this.' };
const STATUSES = { asking: 'Needs your approval', completed: 'Done', invalid: 'Invalid call' };

/** JSON on one line, with the spaces at which it may wrap. */
const spaced = (value) => JSON.stringify(value, null, 1).replace(/\n */g, ' ');

let views = new Map();

export function showMessages(chat, components) {
  const kept = new Map();
  for (const message of chat.state.messages) {
    const view =
      views.get(message.id) ?? (message.role === 'user' ? userView(message) : assistantView(chat, components));
    if (view.message !== message) {
      view.update?.(message);
      view.note.textContent = NOTES[message.status] ?? '';
    }
    if (!view.element.isConnected) $('log').append(view.element);
    kept.set(message.id, Object.assign(view, { message }));
  }
  for (const [id, { element }] of views) if (!kept.has(id)) element.remove();
  views = kept;
}

function userView({ content }) {
  const draw = ({ type, text, source }) => {
    if (type === 'text') return h('p', { className: 'text' }, text);
    return type === 'image'
      ? h('img', { src: source.value, alt: 'Attached image' })
      : h('audio', { src: source.value, controls: true });
  };
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const note = h('p', { className: 'note' });
  return { note, element: h('div', { className: 'message user' }, ...parts.map(draw), note) };
}

function assistantView(chat, components) {
  const thoughts = h('p');
  const reasoning = h('details', { className: 'reasoning' }, h('summary', {}, 'Reasoning'), thoughts);
  const [text, calls, ui, note] = ['text', 'ui calls', 'ui', 'note'].map((className) => h('div', { className }));
  const data = h('pre');
  const renderer = components && createUiRenderer(ui, components);
  let shownCalls;

  const update = (message) => {
    const value = message.partial ?? (typeof message.content === 'object' ? message.content : undefined);
    reasoning.hidden = !message.reasoning;
    thoughts.textContent = message.reasoning;
    if (renderer) renderer.render(message.ui);
    else if (value !== undefined) data.replaceChildren(highlight(JSON.stringify(value, null, 2)));
    text.textContent = renderer || value !== undefined ? '' : message.text;
    ui.hidden = !message.ui?.length;
    if (message.toolCalls !== shownCalls)
      calls.replaceChildren(...message.toolCalls.map((call) => callView(call, chat)));
    shownCalls = message.toolCalls;
  };
  return {
    note,
    update,
    element: h('div', { className: 'message assistant' }, reasoning, text, calls, data, ui, note),
  };
}

function callView({ id, name, arguments: input, status, output, error }, chat) {
  const decide = (action) => () => {
    action(id);
    $('draft').focus();
  };
  const approve = button('Approve', decide(chat.approve), { className: 'primary' });
  return h(
    'div',
    { className: `call ${status}` },
    h(
      'div',
      {},
      h('code', {}, h('b', {}, name), highlight(`(${spaced(input)})`)),
      h('span', { className: 'status' }, STATUSES[status] ?? status[0].toUpperCase() + status.slice(1)),
    ),
    (error || output !== undefined) && h('code', { className: 'muted' }, `→ ${error ?? spaced(output)}`),
    status === 'asking' && h('div', { className: 'decision' }, approve, button('Deny', decide(chat.deny))),
  );
}

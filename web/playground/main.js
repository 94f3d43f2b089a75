/** Each demo has a chat of its own on the one model. The page shows whichever is selected. */
import { createChat } from 'tabside';
import { mediaKinds, offerAttachments, resolve, withAttachments, withFileNames } from './attachments.js';
import { highlight, program } from './code.js';
import { demos } from './demos.js';
import { showDevice } from './device.js';
import { $, button, explain, h } from './dom.js';
import { showMessages } from './messages.js';
import { current, startPicker } from './picker.js';
import { showStats } from './stats.js';

const sessions = new Map(Object.entries(demos).map(([name, demo]) => [name, openSession(demo)]));
let active;

function openSession(demo) {
  const session = { demo, settings: demo.settings, chat: createChat({ ...demo.options }), waitedMs: 0 };
  let askedAt;
  session.chat.subscribe(({ approvals }) => {
    if (askedAt) session.waitedMs += performance.now() - askedAt;
    askedAt = approvals.length && performance.now();
    if (session === active) showChat();
  });
  return session;
}

function select(name) {
  void active?.chat.stop();
  active = sessions.get(name) ?? sessions.get('chat');
  const { demo, settings } = active;
  for (const input of $('demos').elements) input.checked = demos[input.value] === demo;
  $('intro-title').textContent = demo.title;
  $('intro-text').textContent = demo.text;
  $('examples').replaceChildren(...demo.examples.map((text) => button(text, () => send(text), { title: text })));
  $('system').value = settings.system;
  $('temperature').value = settings.temperature;
  $('schema-field').hidden = !('schema' in settings);
  $('schema').value = JSON.stringify(settings.schema, null, 2) ?? '';
  $('schema').setCustomValidity('');
  configure();
}

/** Gives the chat the model and the settings, which it reads ahead of the next message. */
function configure() {
  const { model } = current();
  const kinds = mediaKinds(model);
  active.chat.update({ model, ...active.settings, media: kinds && { ...kinds, resolve } });
  offerAttachments(model);
  showChat();
}

function readSettings() {
  const settings = { system: $('system').value, temperature: $('temperature').valueAsNumber };
  try {
    if ('schema' in active.settings) settings.schema = JSON.parse($('schema').value);
    $('schema').setCustomValidity('');
  } catch (error) {
    $('schema').setCustomValidity(`This is not JSON: ${error.message}`);
  }
  if ($('settings').querySelector(':invalid')) return;
  active.settings = settings;
  configure();
}

async function send(text) {
  const invalid = $('settings').querySelector(':invalid');
  if (invalid) $('settings').open = true;
  if (invalid) return invalid.reportValidity();
  const { chat, demo } = active;
  const content = withAttachments(text);
  if ($('draft').value.trim() === text) $('draft').value = '';
  active.waitedMs = 0;
  if (demo.standalone) await chat.clear();
  void chat.send(content);
  $('scroller').scrollTop = $('scroller').scrollHeight;
}

function showChat() {
  const { chat, demo, waitedMs } = active;
  const { messages, status, error, approvals } = chat.state;
  const scroller = $('scroller');
  const following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  const ready = !!current().model;
  const running = status !== 'idle';
  const buttonHadFocus = [$('send'), $('stop')].includes(document.activeElement);

  showMessages(chat, demo.options?.components);
  $('intro').hidden = messages.length > 0;
  $('log').ariaBusy = running && !approvals.length;
  $('problem-text').textContent = error ? explain(error) : '';
  $('problem').hidden = !error;
  $('retry').hidden = !error || !ready;
  $('stop').hidden = !running;
  $('send').hidden = running;
  for (const control of [$('send'), ...$('examples').children]) control.disabled = !ready;
  $('draft').placeholder = ready ? 'Message' : 'Waiting for a model';
  if (buttonHadFocus) $(running ? 'stop' : 'send').focus();
  if (following) scroller.scrollTop = scroller.scrollHeight;
  showStats(chat.state, waitedMs);
  showCode();
}

function showCode() {
  const { chat, demo, settings } = active;
  const language = $('languages').querySelector(':checked').value;
  const sent = chat.state.messages.filter(({ role }) => role === 'user').map(({ content }) => withFileNames(content));
  const { model, source, options } = current();
  const text = program(language, {
    code: demo.code?.[language],
    source,
    options,
    settings: Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== '')),
    requests: sent.length ? sent : demo.examples.slice(0, 1),
    media: sent.some(Array.isArray) && mediaKinds(model),
  });
  if (text !== $('code').textContent) $('code').replaceChildren(highlight(text));
}

for (const [value, { label }] of Object.entries(demos)) {
  $('demos').append(h('label', {}, h('input', { type: 'radio', name: 'demo', value }), label));
}
$('demos').onchange = ({ target }) => {
  history.replaceState(null, '', `#${target.value}`);
  select(target.value);
};
$('settings').onchange = readSettings;
$('languages').onchange = showCode;
$('composer').onsubmit = (event) => {
  event.preventDefault();
  const text = $('draft').value.trim();
  if (text && current().model) void send(text);
};
$('draft').onkeydown = (event) => {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $('composer').requestSubmit();
};
$('stop').onclick = () => active.chat.stop();
$('retry').onclick = () => active.chat.retry();
$('clear').onclick = () => active.chat.clear();
$('copy').onclick = async () => {
  await navigator.clipboard.writeText($('code').textContent);
  $('copy').textContent = 'Copied';
  setTimeout(() => $('copy').replaceChildren('Copy'), 1500);
};
addEventListener('keydown', ({ key }) => key === 'Escape' && active.chat.stop());

select(location.hash.slice(1));
await Promise.all([showDevice(), startPicker(configure)]);

import { loadLanguageModel } from './tabside/tabside.js';

const find = (selector) => document.querySelector(selector);
const { message, send, stop } = find('form').elements;
const messages = [];

function report(text) {
  find('[role=status]').textContent = text;
}

function say(className, textContent) {
  return find('[role=log]').appendChild(Object.assign(document.createElement('p'), { className, textContent }));
}

async function answer(model) {
  const question = { role: 'user', content: message.value };
  message.value = '';
  say('user', question.content);
  const reply = say('assistant', '');
  const generation = model.generate([...messages, question], { onText: (text) => reply.append(text) });
  stop.onclick = () => generation.cancel();
  [send.disabled, stop.disabled] = [true, false];
  try {
    const { newMessages, stopReason } = await generation.result();
    messages.push(question, ...newMessages);
    report(stopReason === 'contextLimit' ? 'The conversation is too long. Reload the page to start again.' : 'Ready.');
  } finally {
    [send.disabled, stop.disabled] = [false, true];
  }
}

async function start() {
  const { name, url, engine, sha256 } = (await (await fetch('tabside-manifest.json')).json()).model;
  document.title = name;
  find('h1').textContent = name;
  const model = await loadLanguageModel(new URL(url, document.baseURI).href, {
    engine,
    ...(sha256 && { sha256 }),
    onProgress({ loadedBytes, totalBytes }) {
      if (totalBytes) find('progress').value = loadedBytes / totalBytes;
    },
  });
  find('form').onsubmit = (event) => {
    event.preventDefault();
    answer(model).catch((error) => report(error.message));
  };
  send.disabled = false;
  report('Ready. The model runs on this device, and nothing that you type leaves it.');
}

start()
  .catch((error) => report(error.message))
  .finally(() => find('progress').remove());

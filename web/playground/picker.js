/** Chooses, loads and unloads the model, and manages the cache. Only a model on this server loads unasked. */
import { deleteCachedModel, listCachedModels, listModels, loadLanguageModel } from 'tabside';
import { route, showVerdicts } from './device.js';
import { $, button, explain, h, shortName, size } from './dom.js';

/** Each option of the list has a choice: `source` and `options` for a load, and the `bytes` that it downloads. */
const choices = new WeakMap();
let loaded;
let loading;

const selected = () => choices.get($('source').selectedOptions[0]) ?? {};

/** The model in use, if any, and the arguments of `loadLanguageModel` that give it or the one selected. */
export function current() {
  const { source, options = {}, field } = selected();
  const given = field === 'url' ? $('source-url').value.trim() : field === 'file' ? $('source-file').files[0] : source;
  const mmproj = field === 'url' && $('source-mmproj').value.trim();
  return loaded ?? { source: given, options: mmproj ? { mmproj } : options };
}

export async function startPicker(onChange) {
  const changed = () => {
    showControls();
    onChange();
  };
  $('load-form').oninput = changed;
  $('load-form').onsubmit = (event) => {
    event.preventDefault();
    if (loading) loading.abort();
    else void (loaded ? unload(changed) : load(changed));
  };

  const served = await servedModels();
  addGroup('On this server', served);
  const own = addGroup('Your own', [
    { label: 'A URL…', field: 'url' },
    { label: 'A GGUF file…', field: 'file' },
  ]);
  changed();
  void showCache();
  if (served.length) void load(changed);

  try {
    const { automatic, catalogue } = await listModels();
    showVerdicts(automatic);
    const best = automatic.find(({ reason }) => !reason);
    if (best) own.before(addGroup('Automatic', [{ label: 'Best for this device', bytes: best.downloadBytes }]));
    for (const [name, verdicts] of Map.groupBy(catalogue, route))
      own.before(addGroup(name, verdicts.map(fromCatalogue)));
    if (!served.length && !loading && !loaded && !current().source) $('source').selectedIndex = 0;
    changed();
  } catch (error) {
    say(explain(error), 'bad');
  }
}

/** `tabside serve` lists its packed models. Any other server has no such list. */
async function servedModels() {
  const { models = [] } = await fetch('models/index.json')
    .then((response) => response.json())
    .catch(() => ({}));
  return models.map(({ name, url, engine, size: bytes }) => {
    // A packed model is loaded by its folder, whose manifest has the hashes. Others are listed by an absolute path.
    const source = url.startsWith('/')
      ? url
      : new URL(`models/${url.replace(/[^/]*$/, '')}`, document.baseURI).pathname;
    return { label: shortName(name) + (engine === 'wllama' ? '' : ' (ONNX)'), source, bytes, local: true };
  });
}

function fromCatalogue({ model, engine, backend, downloadBytes, reason }) {
  const options = { engine, ...(backend && { backend }) };
  return { label: shortName(model), source: model, options, bytes: downloadBytes, reason };
}

function addGroup(label, members) {
  const group = h('optgroup', { label, hidden: !members.length });
  for (const choice of members) {
    const text = [choice.label, choice.reason ?? (choice.bytes && size(choice.bytes))].filter(Boolean).join(' · ');
    choices.set(group.appendChild(h('option', { disabled: !!choice.reason }, text)), choice);
  }
  return $('source').appendChild(group);
}

function showControls() {
  const { field, bytes, local } = selected();
  const busy = !!(loading || loaded);
  $('source').disabled = busy;
  for (const [name, owner] of Object.entries({ url: 'url', mmproj: 'url', file: 'file' })) {
    Object.assign($(`source-${name}`), { hidden: field !== owner, disabled: busy || field !== owner });
  }
  const start = bytes && !local ? `Load (${size(bytes)} download)` : 'Load';
  $('load').textContent = loading ? 'Cancel' : loaded ? 'Unload to change' : start;
  $('load').className = busy ? '' : 'primary';
  $('progress').hidden = !loading;
}

function say(text, className = 'muted') {
  Object.assign($('model-status'), { textContent: text, className });
}

function showProgress({ phase, fraction, loadedBytes, totalBytes }) {
  const fetching = phase === 'fetch';
  if (fetching && fraction !== null) $('progress').value = fraction;
  else $('progress').removeAttribute('value');
  say(!fetching ? 'Starting the engine…' : totalBytes ? `${size(loadedBytes)} of ${size(totalBytes)}` : 'Downloading…');
}

async function load(changed) {
  const { source, options } = current();
  loading = new AbortController();
  showProgress({ phase: 'init' });
  changed();
  try {
    const model = await loadLanguageModel(source, { ...options, signal: loading.signal, onProgress: showProgress });
    loaded = { model, source, options };
    const { threads, contextSize } = model.info;
    const facts = [
      route(model.info),
      threads > 1 && `${threads} threads`,
      contextSize && `context of ${contextSize} tokens`,
    ];
    say(`Ready: ${facts.filter(Boolean).join(', ')}`);
  } catch (error) {
    if (error.code === 'ABORTED') say('Cancelled.');
    else say(explain(error), 'bad');
  }
  loading = undefined;
  changed();
  await showCache();
}

async function unload(changed) {
  const { model } = loaded;
  loaded = undefined;
  say('');
  changed();
  await model.unload();
}

async function showCache() {
  const row = (item) => {
    const name = shortName(item.model);
    const remove = () => deleteCachedModel(item).then(showCache);
    const control = button('Delete', remove, { className: 'quiet', ariaLabel: `Delete ${name}` });
    return h(
      'li',
      { className: 'stored', title: item.model },
      h('span', {}, name, h('small', {}, size(item.bytes))),
      control,
    );
  };
  const rows = (await listCachedModels()).map(row);
  $('cache').replaceChildren(...(rows.length ? rows : [h('li', { className: 'muted' }, 'No models.')]));
}

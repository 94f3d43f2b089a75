/** Files that go with the next message. History holds only their object URLs. */
import { audioToWav } from 'tabside';
import { $, button, explain, h } from './dom.js';

const ACCEPT = { image: 'image/png,image/jpeg,image/webp', audio: 'audio/*' };
const names = new Map();
const waiting = new Set();

/** The kinds that `model` takes, as `media` turns them on. Undefined if it takes none. */
export function mediaKinds(model) {
  const kinds = model?.info.media ?? [];
  return kinds.length ? Object.fromEntries(kinds.map((kind) => [kind === 'image' ? 'images' : kind, {}])) : undefined;
}

export const resolve = async ({ source }) => ({ blob: await (await fetch(source.value)).blob() });

export function offerAttachments(model) {
  const kinds = model?.info.media ?? [];
  $('attach').hidden = !kinds.length;
  $('files').accept = kinds.map((kind) => ACCEPT[kind]).join();
}

/** `text` with the waiting files, which are then gone from the composer. */
export function withAttachments(text) {
  const parts = [...waiting];
  waiting.clear();
  $('attached').replaceChildren();
  return parts.length ? [...parts, { type: 'text', text }] : text;
}

/** For code that will run elsewhere, where an object URL means nothing. */
export function withFileNames(content) {
  const named = (part) =>
    part.source ? { ...part, source: { type: 'url', value: names.get(part.source.value) } } : part;
  return typeof content === 'string' ? content : content.map(named);
}

async function attach(file) {
  const row = $('attached').appendChild(h('li'));
  const type = file.type.startsWith('image/') ? 'image' : 'audio';
  try {
    const value = URL.createObjectURL(type === 'audio' ? await audioToWav(file) : file);
    const part = { type, source: { type: 'url', value } };
    names.set(value, type === 'audio' ? file.name.replace(/(\.\w+)?$/, '.wav') : file.name);
    waiting.add(part);
    const remove = () => {
      waiting.delete(part);
      URL.revokeObjectURL(value);
      row.remove();
      $('draft').focus();
    };
    row.append(button(`${file.name} ✕`, remove, { ariaLabel: `Remove ${file.name}` }));
  } catch (error) {
    row.append(h('span', { className: 'bad', role: 'alert' }, `${file.name}: ${explain(error)}`));
  }
}

$('attach').onclick = () => $('files').click();
$('files').onchange = ({ target }) => {
  for (const file of target.files) void attach(file);
  target.value = '';
};

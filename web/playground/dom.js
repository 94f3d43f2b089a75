export const $ = (id) => document.getElementById(id);

/** Strings become text nodes, so nothing that a model or a user writes is ever HTML. */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (label, onclick, properties) => h('button', { type: 'button', onclick, ...properties }, label);

export const size = (bytes) =>
  bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.max(1, Math.round(bytes / 1e6))} MB`;

export const shortName = (model) => model.split(/\/|--/).findLast(Boolean);

export const explain = (error) => (error.code ? `${error.message} (${error.code})` : error.message);

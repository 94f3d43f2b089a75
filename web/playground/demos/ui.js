import * as tabside from 'tabside';

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return Object.assign(made, { className });
}

const text = { type: 'string' };
const fallback = () => element('div', 'placeholder');

function Stat({ label, value }) {
  const parts = [element('small', '', label), element('b', '', value)];
  return element('p', 'stat', ...parts);
}

function Card({ title }, children) {
  return element('div', 'card', element('h3', '', title), children);
}

const stat = tabside.exposeComponent(Stat, {
  name: 'Stat',
  description: 'One fact.',
  props: { label: text, value: text },
  fallback,
});

export const components = [
  tabside.exposeComponent(Card, {
    name: 'Card',
    description: 'A titled group of facts.',
    props: { title: text },
    children: [stat],
    maxChildren: 4,
    fallback,
  }),
];

import * as tabside from 'tabside';

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return Object.assign(made, { className });
}

const text = { type: 'string' };
const fallback = () => element('div', 'placeholder');

function Stat({ name, value }) {
  const label = element('small', '', name);
  const figure = element('b', '', value);
  return element('p', 'stat', label, figure);
}

function Task({ text }) {
  const box = element('input', '');
  box.type = 'checkbox';
  return element('label', 'task', box, text);
}

function Card({ title }, children) {
  const heading = element('h3', '', title);
  return element('div', 'card', heading, children);
}

const stat = tabside.exposeComponent(Stat, {
  name: 'Stat',
  description: 'A named figure.',
  props: { name: text, value: text },
  fallback,
});

const task = tabside.exposeComponent(Task, {
  name: 'Task',
  description: 'A to-do item.',
  props: { text },
  fallback,
});

export const components = [
  tabside.exposeComponent(Card, {
    name: 'Card',
    description: 'A titled group.',
    props: { title: text },
    children: [stat, task],
    maxChildren: 4,
    fallback,
  }),
];

/** The conversation on screen as a program, in JavaScript and in Python. */
import { h } from './dom.js';

const DIST = new URL('dist/', document.baseURI).href;
const WIDTH = 60;
const PYTHON_WORDS = { true: 'True', false: 'False', null: 'None' };

/** On one line if that fits, and otherwise one item a line. */
function list(open, items, close, pad = '') {
  const line = open + pad + items.join(', ') + pad + close;
  if (!items.length) return open + close;
  if (line.length <= WIDTH && !line.includes('\n')) return line;
  return `${open}\n${items.map((item) => `${item},\n`.replace(/^(?=.)/gm, '\t')).join('')}${close}`;
}

function literal(value, python) {
  if (Array.isArray(value))
    return list(
      '[',
      value.map((item) => literal(item, python)),
      ']',
    );
  if (value && typeof value === 'object') {
    const key = (name) => (!python && /^[a-z]\w*$/i.test(name) ? name : literal(name, python));
    const items = Object.entries(value).map(([name, item]) => `${key(name)}: ${literal(item, python)}`);
    return list('{', items, '}', python ? '' : ' ');
  }
  const json = JSON.stringify(value);
  if (python) return PYTHON_WORDS[json] ?? json;
  return typeof value === 'string' && !/['\\]/.test(json) ? `'${value}'` : json;
}

function javascript({ code = {}, source, options, settings: { schema, ...settings }, requests, media }) {
  const { setup = "import * as tabside from 'tabside';", options: own = [], wiring } = code;
  const write = (value) => literal(value, false);
  const fields = (record) => Object.entries(record).map(([name, value]) => `${name}: ${write(value)}`);
  const from = source instanceof File ? "document.querySelector('[type=file]').files[0]" : source && write(source);
  const load = [from, Object.keys(options).length && write(options)].filter(Boolean);
  const resolve = 'resolve: async ({ source }) => ({\n\tblob: await (await fetch(source.value)).blob(),\n})';
  const more = [schema !== undefined && 'schema', media && `media: ${list('{', [...fields(media), resolve], '}')}`];
  return [
    setup.replace(/^export /gm, '').trim(),
    schema !== undefined && `const schema = ${write(schema)};`,
    `${list('const model = await tabside.loadLanguageModel(', load, ')')};`,
    `${list('const chat = tabside.createChat({', ['model', ...fields(settings), ...own, ...more.filter(Boolean)], '})', ' ')};`,
    wiring,
    requests.map((content) => `${list('await chat.send(', [write(content)], ')')};`).join('\n'),
    'const { error, lastAssistantMessage } = chat.state;\nconsole.log(error ?? lastAssistantMessage.content);',
  ];
}

function python({ code = {}, source, options, settings: { schema, ...settings }, requests, media }) {
  const { setup = 'import tabside', options: own = [] } = code;
  const write = (value) => literal(value, true);
  const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const fields = (record) => Object.entries(record).map(([name, value]) => `${snake(name)}=${write(value)}`);
  const from = source instanceof File ? `Path(${write(source.name)})` : source && write(source);
  const more = [
    schema !== undefined && 'structured_output=schema',
    media && `media={"resolve": resolve} | ${write(media)}`,
  ];
  return [
    '# For Pyodide or PyScript, in a page from this server.\nimport micropip',
    list('await micropip.install(', ['"tabside-browser"', `index_urls=${write(`${DIST}wheels`)}`], ')'),
    source instanceof File && 'from pathlib import Path',
    media && 'from pyodide.http import pyfetch',
    setup.trim(),
    media && 'async def resolve(part):\n\treturn await (await pyfetch(part["source"]["value"])).bytes()',
    schema !== undefined && `schema = ${write(schema)}`,
    `tabside.configure(assets_url=${write(DIST)})`,
    list('model = await tabside.load_language_model(', [from, ...fields(options)].filter(Boolean), ')'),
    list('chat = tabside.create_chat(', ['model', ...fields(settings), ...own, ...more.filter(Boolean)], ')'),
    requests.map((content) => list('reply = await chat.send(', [write(content)], ')')).join('\n'),
    'print(reply["text"])',
  ];
}

export function program(language, parts) {
  const [write, indent] = language === 'js' ? [javascript, '  '] : [python, '    '];
  return `${write(parts).filter(Boolean).join('\n\n').replaceAll('\t', indent)}\n`;
}

const TOKENS = new RegExp(
  [
    '(?<comment>^#.*)',
    /(?<string>""".*"""|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|`[^`\n]*`)/.source,
    /(?<keyword>\b(?:import|from|as|const|await|async|function|def|return|if|else|not|new|throw|raise)\b)/.source,
    /(?<number>\b(?:\d+(?:\.\d+)?|[Tt]rue|[Ff]alse|null|None)\b)/.source,
    /\w+|[\s\S]/.source,
  ].join('|'),
  'gm',
);

/** Colours the few constructs that these programs, and JSON, contain. */
export function highlight(text) {
  const fragment = new DocumentFragment();
  for (const { 0: token, groups } of text.matchAll(TOKENS)) {
    const className = Object.keys(groups).find((name) => groups[name]);
    fragment.append(className ? h('span', { className }, token) : token);
  }
  fragment.normalize();
  return fragment;
}

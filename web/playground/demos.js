/**
 * `options` go to `createChat`, and `code` says the same in each language. The files in demos/ are both run and
 * shown, so the code on screen cannot drift from what the page does.
 */
import { tools } from './demos/tools.js';
import { components } from './demos/ui.js';

const read = async (name) => (await fetch(new URL(`demos/${name}`, import.meta.url))).text();
const [toolsJs, toolsPy, uiJs, uiPy] = await Promise.all(['tools.js', 'tools.py', 'ui.js', 'ui.py'].map(read));

const schema = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    age: { type: 'integer' },
    city: { type: 'string' },
    hobbies: { type: 'array', items: { type: 'string' } },
  },
  required: ['name', 'age', 'city', 'hobbies'],
};

export const demos = {
  chat: {
    label: 'Chat',
    title: 'Ask a model in this tab',
    text: 'The answer streams from a worker, so the page stays responsive. Small models are quick, and often wrong.',
    examples: ['What is the capital of France?', 'Write a haiku about the sea.', 'Why is the sky blue?'],
    settings: { system: 'You are a helpful assistant. Answer briefly.', temperature: 0.3 },
  },
  tools: {
    label: 'Tools',
    title: 'Let it call your functions',
    text: 'This fruit shop has two tools. A handler sees only valid arguments, and an order waits for your approval.',
    examples: ['How many pears are in stock?', 'Order 12 apples.', 'Order 3 plums.'],
    settings: { system: '', temperature: 0 },
    options: { tools, maxRounds: 5 },
    code: {
      js: {
        setup: toolsJs,
        options: ['tools', 'maxRounds: 5'],
        wiring: `const asked = new Set();
chat.subscribe(({ approvals: [call] }) => {
  if (!call || asked.has(call.id)) return;
  asked.add(call.id);
  if (confirm(\`Run \${call.name}?\`)) chat.approve(call.id);
  else chat.deny(call.id);
});`,
      },
      py: {
        setup: toolsPy,
        options: [
          'tools=[check_stock, place_order]',
          'needs_approval={"place_order": True}',
          'approve=approve',
          'max_rounds=5',
        ],
      },
    },
  },
  schema: {
    label: 'Schema',
    title: 'Get data, not prose',
    text: 'The answer is held to a JSON Schema, and fills in as it is written. Edit the schema under Settings.',
    examples: [
      'Maya Chen, 34, lives in Lisbon and enjoys surfing and chess.',
      'Tom Okafor is a 61-year-old from Leeds. He likes baking, jazz and hiking.',
    ],
    settings: { system: '', temperature: 0, schema },
    standalone: true,
  },
  ui: {
    label: 'UI',
    title: 'Have it build an interface',
    text: 'The model arranges components that the page has registered. It never writes HTML.',
    examples: [
      'Make a card for March with three stats. Orders: 340, Refunds: 7, Rating: 4.8.',
      'Make a card titled Trip with three tasks: book flights, pack bags, water the plants.',
    ],
    settings: { system: '', temperature: 0 },
    options: { components },
    standalone: true,
    code: {
      js: {
        setup: uiJs,
        options: ['components'],
        wiring: `const view = tabside.createUiRenderer(document.body, components);
chat.subscribe((state) => view.render(state.lastAssistantMessage?.ui));`,
      },
      py: { setup: uiPy, options: ['components=[card]'] },
    },
  },
};

/** What a careful user builds on a peer's chat call: clear prompts, a history that only grows, and validation. */
import { z } from 'zod';

const COMPACT = 'Reply with compact JSON on one line, and nothing else';
const text = JSON.stringify;
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

/** Names the fields, in fewer tokens than the schema takes. */
function shape(schema) {
  if (schema.enum) return schema.enum.map((value) => text(value)).join('|');
  if (schema.type === 'array') return `[${shape(schema.items)},...]`;
  if (schema.type !== 'object') return schema.type;
  return `{${Object.entries(schema.properties).map(([name, field]) => `${text(name)}:${shape(field)}`)}}`;
}

const validators = new Map();

function validated(reply, schema) {
  if (!validators.has(text(schema))) validators.set(text(schema), z.fromJSONSchema(schema));
  // An unconstrained model may put words or a fence around its JSON.
  const value = JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1));
  validators.get(text(schema)).parse(value);
  return value;
}

class Dialogue {
  usage = { fed: 0, cached: 0, generated: 0 };

  constructor(peer, { messages, maxTokens }) {
    Object.assign(this, { peer, messages: structuredClone(messages), maxTokens });
  }

  instruct(words) {
    this.messages[0].content += `\n${words}`;
  }

  tell(words) {
    if (this.messages.at(-1).role === 'user') this.messages.at(-1).content += `\n${words}`;
    else this.messages.push({ role: 'user', content: words });
  }

  async ask(schema) {
    const reply = await this.peer.say({ messages: this.messages, schema, maxTokens: this.maxTokens });
    for (const name in this.usage) this.usage[name] = reply[name] === null ? null : this.usage[name] + reply[name];
    this.messages.push({ role: 'assistant', content: reply.value });
    return validated(reply.value, schema);
  }

  offer(tools) {
    const listed = tools.map(({ name, description, inputSchema }) =>
      text({ name, description, parameters: inputSchema }),
    );
    this.instruct(`You have these tools:\n${listed.join('\n')}`);
    this.instruct(`Call the one that is needed next. ${COMPACT}: {"name":string,"arguments":object}`);
  }

  async choose(tools) {
    if (this.peer.takesUnions) {
      return this.ask({
        anyOf: tools.map(({ name, inputSchema }) => object({ name: { const: name }, arguments: inputSchema })),
      });
    }
    const { name } = await this.ask(object({ name: { enum: tools.map((tool) => tool.name) } }));
    // The whole call is asked for in place of the bare name, so that the prompt stays cached.
    this.messages.pop();
    return this.ask(object({ name: { const: name }, arguments: tools.find((tool) => tool.name === name).inputSchema }));
  }
}

async function inPhases(dialogue, { tools, schema }, use) {
  dialogue.instruct(`${COMPACT}.`);
  for (const { name, description, inputSchema } of tools) {
    dialogue.tell(`Give the arguments for ${name} (${description}) as ${shape(inputSchema)}`);
    use(name, await dialogue.ask(inputSchema));
  }
  dialogue.tell(`Give the final answer as ${shape(schema)}`);
  return dialogue.ask(schema);
}

async function freely(dialogue, { tools, schema, maxRounds }, use) {
  const answer = { name: 'final_answer', description: 'Give the answer, once you have it.', inputSchema: schema };
  dialogue.offer([...tools, answer]);
  for (let round = 0; round < maxRounds; round++) {
    const call = await dialogue.choose([...tools, answer]);
    if (call.name === answer.name) return call.arguments;
    use(call.name, call.arguments);
  }
  throw new Error('No result: maxRounds');
}

export function careful(peer) {
  const talk = (script) => async (job, execute) => {
    const dialogue = new Dialogue(peer, job);
    const outcome = await script(dialogue, job, execute).then(
      (value) => ({ value }),
      (error) => ({ error: String(error), value: dialogue.messages.at(-1).content }),
    );
    return { ...outcome, ...dialogue.usage };
  };
  return {
    say: peer.say,
    extract: talk((dialogue, { schema }) => {
      dialogue.instruct(`${COMPACT}: ${shape(schema)}`);
      return dialogue.ask(schema);
    }),
    call: talk((dialogue, { tools }) => {
      dialogue.offer(tools);
      return dialogue.choose(tools);
    }),
    workflow: talk((dialogue, job, execute) => {
      const use = (name, args) => dialogue.tell(`${name} returned ${text(execute(name, args))}`);
      return (job.phases ? inPhases : freely)(dialogue, job, use);
    }),
  };
}

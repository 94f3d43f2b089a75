/** Carries out the scenarios' steps with the JavaScript API. in_python.py does the same with Python's. */
import * as tabside from 'tabside';

let model;

export async function load({ source, options, overEngine }) {
  model = overEngine
    ? await tabside.loadLanguageModel(tabside.experimental_webllm({ engine: globalThis.engine }))
    : await tabside.loadLanguageModel(source ?? undefined, options);
  const { engine, backend, threads, contextSize } = model.info;
  return { engine, backend, threads, contextSize };
}

export const unload = () => model.unload();

export const detect = () => tabside.detectChromeToolsCapabilities();

const expose = ({ children, ...rest }) =>
  tabside.exposeComponent(null, {
    ...rest,
    ...(children && { children: Array.isArray(children) ? children.map(expose) : children }),
  });

/** One step's options, what it saw, and the means to stop it at the moment that it names. */
function begin(step) {
  const stopper = new AbortController();
  const seen = { deltas: [], partials: [], calls: [], phases: [], resolved: 0, disposed: 0 };
  const reached = (moment) => step.stop === moment && stopper.abort();
  const started = () => step.stop === 'start' && globalThis.harness.engineAtWork().then(() => stopper.abort());
  const options = { ...step.options };
  if (step.phases) {
    options.toolPhase = ({ completedCalls }) => {
      seen.phases.push(completedCalls.map(({ name, result }) => [name, result.type]));
      const name = step.phases[completedCalls.length];
      return name ? { type: 'tool', name } : { type: 'finalize' };
    };
  }
  if (step.images) {
    const resolve = ({ source }) => {
      seen.resolved++;
      reached('resolver');
      const bytes = Uint8Array.from(atob(source.value), (letter) => letter.charCodeAt(0));
      return { blob: new Blob([bytes], { type: source.mimeType }), dispose: () => seen.disposed++ };
    };
    options.media = { images: {}, resolve };
  }
  return { seen, options, reached, started, signal: stopper.signal };
}

let latest;

/** Media may be released after its run has ended. */
export const media = () => [latest.resolved, latest.disposed];

function failure(error) {
  if (!(error instanceof tabside.TabsideError)) throw error;
  return { ending: error.code, message: error.message };
}

export async function generate(step) {
  const { seen, options, reached, started, signal } = begin(step);
  latest = seen;
  const define = ({ name, description, parameters, returns, denies }) => {
    const execute = async (given) => {
      seen.calls.push([name, given]);
      reached('handler');
      await new Promise((resolve) => setTimeout(resolve));
      if (denies) throw new Error(denies);
      return returns;
    };
    return [name, tabside.defineTool({ description, inputSchema: parameters, execute })];
  };
  if (step.tools.length) options.tools = Object.fromEntries(step.tools.map(define));
  if (step.schema) options.structuredOutput = { schema: step.schema };
  if (step.components) options.components = step.components.map(expose);
  try {
    if (step.count) seen.counted = await model.countInputTokens(step.messages, options);
    const generation = model.generate(step.messages, { ...options, signal });
    for await (const event of generation) {
      if (event.type === 'roundStart') {
        seen.deltas = [];
        started();
      }
      if (event.type === 'partial') seen.partials.push(structuredClone(event.value));
      if (event.type !== 'text') continue;
      seen.deltas.push(event.text);
      reached('text');
    }
    const { text, output = null, stopReason: ending, newMessages, usage } = await generation.result();
    return { ...seen, text, output, ending, newMessages, usage };
  } catch (error) {
    return { ...seen, ...failure(error) };
  }
}

export async function send(step) {
  const { seen, options, reached, started, signal } = begin(step);
  latest = seen;
  const events = [];
  if (step.transport?.includes('webllm')) options.engine = globalThis.engine;
  try {
    const transport = step.transport ? Reflect.get(tabside, step.transport)(options) : model.transport(options);
    for await (const event of (await transport.send({ input: step.input, signal })).events) {
      events.push(event);
      if (event.type === 'RUN_STARTED') started();
      if (event.type !== 'TEXT_MESSAGE_CONTENT') continue;
      if (step.rival) seen.rival ??= await send(step.rival);
      reached('text');
    }
    return { ...seen, events, ending: 'complete' };
  } catch (error) {
    return { ...seen, events, ...failure(error) };
  }
}

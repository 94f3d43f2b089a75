/** Strikes a run with tools, media and a schema at a chosen protocol frame or callback, and checks the aftermath. */

/** The page's workers that have not been ended. */
export const workers = new Set();

globalThis.Worker = class extends Worker {
  constructor(url, options) {
    super(url, options);
    this.url = String(url);
    workers.add(this);
  }

  terminate() {
    workers.delete(this);
    super.terminate();
  }

  /** Ends it behind tabside's back, as a browser that is out of memory would. */
  kill() {
    this.onmessage = null; // it may run on for a moment
    super.terminate();
  }
};

const kill = (name) => [...workers].findLast(({ url }) => url.includes(name)).kill();

const FAULTS = {
  cancel: ({ generation }) => generation.cancel(),
  unload: ({ model }) => model.unload(),
  killEngine: () => kill('/engines/'),
  killPython: () => kill('/worker.js'),
};

const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const SCHEMA = object({ n: { enum: [1, 7] } });

/** What a scripted engine says to any question of the run. */
export const REPLY = ['{"n"', ': 7}'];

export const toolPhase = ({ completedCalls }) =>
  completedCalls.length ? { type: 'finalize' } : { type: 'tool', name: 'find' };

async function picture() {
  const canvas = new OffscreenCanvas(20, 12);
  canvas.getContext('2d').fillRect(0, 0, 20, 12);
  return canvas.convertToBlob();
}

export async function until(holds, what) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries > 4000) throw new Error(`This never came to hold: ${what ?? holds}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

/** Starts a run. `onCallback` is called first by each of the application's functions. */
export function start(model, { media, history = [], text = 'Count.', onCallback = () => {} }) {
  const disposals = [];
  const hooked =
    (fn) =>
    (...given) => {
      onCallback();
      return fn(...given);
    };
  const standard = { validate: hooked((value) => ({ value })), jsonSchema: { input: () => SCHEMA } };
  const schema = { '~standard': standard };
  const photo = { type: 'image', source: { type: 'url', value: 'photo' } };
  const messages = [...history, { role: 'user', content: media ? [photo, { type: 'text', text }] : text }];
  const resolve = async () => {
    const blob = await picture();
    const index = disposals.push(0) - 1;
    return { blob, dispose: () => disposals[index]++ };
  };
  const generation = model.generate(messages, {
    temperature: 0,
    tools: { find: { description: 'Finds.', inputSchema: schema, execute: hooked(async () => 'found') } },
    toolPhase: hooked(toolPhase),
    structuredOutput: { schema },
    media: { images: {}, resolve: hooked(resolve) },
    stopWhen: hooked(() => false),
    onToolStart: hooked(() => {}),
    onPartial: hooked(() => {}),
  });
  const outcome = generation.result().then(
    (result) => ({ ...result, end: result.stopReason }),
    (error) => ({ ...error.partialResult, end: error.code, error }),
  );
  return { model, generation, messages, disposals, outcome };
}

/** Calls `onFrame` ahead of each frame that Python sends, until the result is called. */
function watchFrames({ host: { python } }, onFrame) {
  python.receive = (message) => {
    onFrame();
    Object.getPrototypeOf(python).receive.call(python, message);
  };
  return () => delete python.receive;
}

/**
 * Gives how each struck run ended, and throws if one left anything behind. `subject` has `load`, `media`, and
 * perhaps `sessions` (how many are open). With `sample`, only that many moments, spread evenly, are struck.
 */
export async function sweep(subject, fault, sample = Number.POSITIVE_INFINITY) {
  const { load, media, sessions = () => 0 } = subject;
  const answer = ({ end, output, toolCalls }) => JSON.stringify([end, output, toolCalls?.map((one) => one.arguments)]);
  subject.model ??= await load();
  const run = async (moment, options) => {
    let count = 0;
    const tick = () => {
      if (count++ !== moment) return;
      if (fault === 'throw') throw new Error('Struck.');
      FAULTS[fault](started);
    };
    const unwatch = fault === 'throw' ? () => {} : watchFrames(subject.model, tick);
    const started = start(subject.model, { media, ...options, ...(fault === 'throw' && { onCallback: tick }) });
    const outcome = await started.outcome;
    unwatch();
    return { ...started, ...outcome, count };
  };

  const clean = await run(-1);
  if (clean.end !== 'complete') throw clean.error ?? new Error(`An undisturbed run ended as ${clean.end}.`);
  const workerCount = workers.size;
  const held = subject.model.host.objects.size - sessions();
  const ends = [];
  const steps = Math.min(sample, clean.count);
  for (let step = 0; step < steps; step++) {
    // Short of the middle: by then a scripted engine may have sent all that it has.
    const moment = Math.floor(((step + 0.4) * clean.count) / steps);
    const struck = await run(moment);
    const at = `after ${fault} at ${moment}`;
    ends.push(struck.end);
    await until(() => struck.disposals.every((count) => count === 1), `each file is disposed once ${at}`);
    if (!['cancel', 'throw'].includes(fault) && struck.count > moment) {
      await subject.model.unload();
      await until(() => !sessions() && !subject.model.host.objects.size, `nothing is held ${at}`);
      subject.model = await load();
    }
    const replay = await run(-1, { media: false, history: [...struck.messages, ...(struck.newMessages ?? [])] });
    if (replay.end !== 'complete') throw replay.error ?? new Error(`The replay ended as ${replay.end} ${at}.`);
    const next = await run(-1);
    if (answer(next) !== answer(clean)) throw new Error(`The next run gave ${answer(next)} ${at}.`);
    const level = () => subject.model.host.objects.size - sessions() === held && sessions() <= 2;
    await until(() => level() && workers.size === workerCount, `objects, sessions and workers are level ${at}`);
    if (struck.disposals.some((count) => count !== 1)) throw new Error(`A file was disposed twice ${at}.`);
  }
  return ends;
}

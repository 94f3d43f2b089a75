/** A transport's page side: it lends the options to Python for one run, and hands on the events. */
import { TabsideError } from '../../worker/errors.ts';
import type { Host } from '../../worker/host.ts';
import type { Json } from '../../worker/protocol.ts';
import { isRecord, toJson } from '../json.ts';
import { describeMedia } from '../media.ts';
import { lendPhase } from '../options.ts';
import { runtime } from '../runtime.ts';
import { Scope } from '../scope.ts';
import type {
  ChromeOptions,
  ChromeToolsOptions,
  LocalTransport,
  Transport,
  TransportEvent,
  TransportRequest,
  TransportResponse,
} from './types.ts';

/** `model` is the loaded model behind `model.transport()`. */
export interface Recipe {
  name: string;
  options: object;
  model?: { handle: number; host: Host };
}

export const recipes = new WeakMap<Transport, Recipe>();

export function createTransport(recipe: Recipe): LocalTransport {
  const transport = { name: recipe.name, send: (request: TransportRequest) => send(recipe, request) };
  recipes.set(transport, recipe);
  return transport as LocalTransport;
}

/** Whatever is not understood here goes on as it is, for Python to refuse by name. */
export function describeRecipe({ name, options, model }: Recipe, scope: Scope, request?: TransportRequest): Json {
  if (!isRecord(options)) throw new TabsideError('INVALID_OPTION', 'The options must be an object.');
  const { engine, createSession, transformRequest, toolPhase, media } = options as ChromeOptions &
    ChromeToolsOptions & { engine?: object };
  const described = {
    ...options,
    engine: engine && scope.hold(engine),
    createSession: typeof createSession === 'function' ? scope.hold(createSession) : createSession && 'not a function',
    // A native prompt may hold a RegExp or an image, so it stays on the page.
    transformRequest:
      typeof transformRequest === 'function'
        ? async () => scope.hold(await transformRequest(request as TransportRequest))
        : transformRequest,
    toolPhase: typeof toolPhase === 'function' ? lendPhase(toolPhase, scope) : toolPhase,
    media: describeMedia(media, scope),
  };
  // Python needs nothing of a listener's result but whether it was a refusal.
  const lend = (fn: (value: unknown) => unknown) =>
    scope.lend(fn === described.transformRequest ? fn : async (value) => (await fn(value)) !== false);
  return { name, model: model?.handle ?? null, options: toJson(described, 'options', lend) };
}

/** Resolves once the run has its engine, and so fails for whatever can be known before the model runs. */
async function send(recipe: Recipe, request: TransportRequest): Promise<TransportResponse> {
  if (!request) throw new TabsideError('INVALID_OPTION', 'send takes { input, signal }.');
  const scope = new Scope(recipe.model?.host ?? runtime().host);
  const disposed = new AbortController();
  const signal = AbortSignal.any([disposed.signal, request.signal ?? disposed.signal]);
  const queue: TransportEvent[] = [];
  let outcome: { error?: unknown } | undefined;
  let wake = () => {};
  const emit = (event: TransportEvent) => {
    queue.push(event);
    wake();
  };
  const run = async () => {
    const { threadId, runId, messages, tools, context, forwardedProps, hashbrown } = Object(request.input);
    // The rest (state, other properties) is the application's own, and need not be JSON.
    const input = toJson(
      { threadId, runId, messages, tools, context, hashbrown: forwardedProps?.hashbrown ?? hashbrown },
      'input',
    ) as { messages?: unknown };
    input.messages = scope.withhold(input.messages);
    const transport = describeRecipe(recipe, scope, request);
    await scope.call('transports.send', { transport, input }, { signal, emit });
  };
  const ended = run()
    .then(
      () => ({}),
      (error) => ({ error }),
    )
    .then((result) => {
      scope.close();
      outcome = result;
      wake();
    });
  const onAbort = () => wake();
  signal.addEventListener('abort', onAbort);
  void ended.then(() => signal.removeEventListener('abort', onAbort));

  const hasMore = async () => {
    while (!queue.length && !outcome && !signal.aborted) await new Promise<void>((resolve) => (wake = resolve));
    if (signal.aborted) throw new TabsideError('PROMPT_API_ABORTED', 'The run was stopped.', { cause: signal.reason });
    if (!queue.length && outcome && 'error' in outcome) throw outcome.error;
    return queue.length > 0;
  };
  const dispose = () => {
    disposed.abort();
    return ended;
  };
  async function* events() {
    try {
      while (await hasMore()) {
        const event = queue.shift() as TransportEvent;
        yield event;
        if (event.type === 'RUN_FINISHED') return;
      }
    } finally {
      void dispose();
    }
  }
  await hasMore();
  return { events: events(), dispose };
}

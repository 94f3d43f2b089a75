/** An agent for `@ag-ui/client` that runs in the page. A run is one turn: the application runs the tools. */
import { AbstractAgent, type AgentConfig, type BaseEvent, type RunAgentInput } from '@ag-ui/client';
import { Observable } from 'rxjs';
import { TabsideError } from '../worker/errors.ts';
import type { LanguageModel } from './model.ts';
import type { Transport, TransportEvent, TransportResponse } from './transports/types.ts';

/** Give a loaded model or a transport. Either stays yours to unload. */
export type TabsideAgentConfig = AgentConfig &
  ({ model: LanguageModel; transport?: never } | { transport: Transport; model?: never });

const OPENS_OR_CLOSES = /^(TEXT_MESSAGE|TOOL_CALL|REASONING_MESSAGE|REASONING|STEP)_(START|END|STARTED|FINISHED)$/;

export class TabsideAgent extends AbstractAgent {
  // Not #private: the base class clones an agent without calling its constructor.
  private transport: Transport;
  private stops = new Set<() => void>();
  /** `runAgent` reaches `run` only after its subscribers have been initialised, and an abort may come sooner. */
  private aborted = false;

  constructor({ model, transport, ...config }: TabsideAgentConfig) {
    super(config);
    this.transport = (transport ?? model?.transport?.()) as Transport;
    if (typeof this.transport?.send !== 'function' || (model && transport)) {
      throw new TabsideError('INVALID_OPTION', "Give the agent either a loaded 'model' or a 'transport'.");
    }
  }

  override runAgent(...given: Parameters<AbstractAgent['runAgent']>) {
    this.aborted = false;
    return super.runAgent(...given);
  }

  run(input: RunAgentInput): Observable<BaseEvent> {
    return new Observable((observer) => {
      const { threadId, runId } = input;
      const controller = new AbortController();
      /** The event that would close each thing that is open, outermost first. */
      const closers = new Map<string, TransportEvent>();
      let started = false;

      const emit = (event: TransportEvent) => {
        if (!started && event.type !== 'RUN_STARTED') emit({ type: 'RUN_STARTED', threadId, runId });
        started = true;
        track(closers, event);
        observer.next(event as BaseEvent);
        if (event.type === 'RUN_FINISHED' || event.type === 'RUN_ERROR') observer.complete();
      };
      // An abort from inside a subscriber must not put events ahead of the one that is being delivered.
      const stop = () => {
        controller.abort();
        queueMicrotask(() => {
          for (const closer of [...closers.values()].reverse()) emit(closer);
          emit({ type: 'RUN_FINISHED', threadId, runId, outcome: { type: 'cancelled' } });
        });
      };
      if (this.aborted && this.isRunning) return stop();
      this.stops.add(stop);
      relay(this.transport, input, controller.signal, emit).catch((error) => {
        const { code, message = String(error) } = Object(error);
        if (!controller.signal.aborted)
          emit({ type: 'RUN_ERROR', message, code: typeof code === 'string' ? code : 'ENGINE_ERROR' });
      });
      return () => {
        this.stops.delete(stop);
        controller.abort();
      };
    });
  }

  /** Ends the run with the outcome `cancelled`. What has arrived stays in `messages`. */
  override abortRun(): void {
    this.aborted = true;
    for (const stop of this.stops) stop();
  }

  /** A clone has messages and runs of its own, on the same model. */
  override clone(): TabsideAgent {
    return Object.assign(super.clone(), { transport: this.transport, stops: new Set() });
  }
}

/** `signal` fires when the run ends in any way, so events that run out before it fires were cut short. */
async function relay(
  transport: Transport,
  input: RunAgentInput,
  signal: AbortSignal,
  emit: (event: TransportEvent) => void,
) {
  const response: TransportResponse = await transport.send({
    input,
    signal,
    attempt: 1,
    maxAttempts: 1,
    requestId: input.runId,
  });
  const dispose = () => void (async () => response.dispose?.())().catch(reportError);
  if (signal.aborted) return dispose();
  signal.addEventListener('abort', dispose);
  for await (const event of response.events) {
    if (!signal.aborted) emit(event);
    if (signal.aborted) return;
  }
  throw new TabsideError('ENGINE_ERROR', `The transport '${transport.name}' ended without RUN_FINISHED or RUN_ERROR.`);
}

function track(closers: Map<string, TransportEvent>, event: TransportEvent): void {
  const [, kind, edge] = event.type.match(OPENS_OR_CLOSES) ?? [];
  if (!edge) return;
  const field = kind === 'STEP' ? 'stepName' : kind === 'TOOL_CALL' ? 'toolCallId' : 'messageId';
  const key = `${kind} ${event[field]}`;
  if (!edge.startsWith('START')) closers.delete(key);
  else closers.set(key, { type: `${kind}_${edge === 'START' ? 'END' : 'FINISHED'}`, [field]: event[field] });
}

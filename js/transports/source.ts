/** A transport as the source of a model. */
import { messageOf, TabsideError } from '../../worker/errors.ts';
import type { Context } from '../../worker/peer.ts';
import type { Json } from '../../worker/protocol.ts';
import type { Scope } from '../scope.ts';
import { describeRecipe, recipes } from './send.ts';
import type { RunInput, Transport, TransportResponse } from './types.ts';

export type TransportSource = Transport | (() => Transport);

export const isTransport = (source: unknown): source is TransportSource =>
  typeof source === 'function' || typeof (source as Transport | undefined)?.send === 'function';

/** The `transport` of `transports.load`. For one of our own, Python opens the engine behind it. */
export function describeTransport(source: TransportSource, scope: Scope): Json {
  const transport = typeof source === 'function' ? source() : source;
  if (typeof transport?.send !== 'function')
    throw new TabsideError('INVALID_MODEL', 'A transport needs a `send` method.');
  const recipe = recipes.get(transport);
  if (recipe && !recipe.model && !Object(recipe.options).transformRequest) return describeRecipe(recipe, scope);

  const send = async (input: RunInput, { signal, emit }: Context) => {
    let response: TransportResponse | undefined;
    let disposing: unknown;
    const dispose = () => (disposing ??= response && (async () => response.dispose?.())().catch(reportError));
    signal.addEventListener('abort', dispose);
    try {
      response = await transport.send({ input, signal, attempt: 1, maxAttempts: 1, requestId: input.runId });
      if (signal.aborted) return;
      for await (const event of response.events) {
        if (signal.aborted) break;
        emit(event);
      }
    } catch (error) {
      emit({ type: 'RUN_ERROR', code: Object(error).code, message: messageOf(error) });
    } finally {
      await dispose();
    }
  };
  return { name: String(transport.name), send: scope.lend(send) };
}

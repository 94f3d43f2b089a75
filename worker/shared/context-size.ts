import { DEFAULT_CONTEXT_SIZE } from '../bridge.ts';
import { TabsideError } from '../errors.ts';

/** `trained` is the most that the model reads. The default gives way to it; a size that was asked for does not. */
export function chooseContextSize(
  asked: number | undefined,
  trained = Number.POSITIVE_INFINITY,
  byDefault: number = DEFAULT_CONTEXT_SIZE,
): number {
  if (asked === undefined) return Math.min(byDefault, trained);
  if (asked <= trained) return asked;
  const message = `The context size is ${asked}, but this model reads at most ${trained} tokens.`;
  throw new TabsideError('INVALID_OPTION', message);
}

import { createContext, type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import type { Provided } from '../chat/binding.ts';
import { Source } from '../chat/source.ts';
import type { ModelOptions } from '../chat/types.ts';

export const ProvidedContext = createContext<Provided | null>(null);

/** Gives one model to every chat below it that names none. A source is loaded once, when a chat first needs it. */
export function TabsideProvider({ model, transport, loadOptions, children }: ModelOptions & { children?: ReactNode }) {
  const [source] = useState(() => new Source());
  const provided = useMemo(
    () => ({ options: { model, transport, loadOptions }, source }),
    [model, transport, loadOptions, source],
  );
  useUnmount(() => source.drop());
  return <ProvidedContext.Provider value={provided}>{children}</ProvidedContext.Provider>;
}

/** Calls the first render's `end` after a real unmount: StrictMode's is followed at once by another mount. */
export function useUnmount(end: () => unknown): void {
  const first = useRef(end);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => {
    clearTimeout(timer.current);
    return () => {
      timer.current = setTimeout(first.current);
    };
  }, []);
}

/** The workflow application in React. chat-angular.ts is its twin. */
import { type ReactNode, StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';
import {
  exposeComponent,
  type FallbackProps,
  TabsideProvider,
  useStructuredChat,
  useTool,
  useUiChat,
} from 'tabside/react';
import { z } from 'zod';

export const log: unknown[] = [];

function Status({ label }: { label: string }) {
  if (label === 'boom') throw new Error('boom');
  return <output>{label}</output>;
}

const Panel = ({ heading, children }: { heading: string; children: ReactNode }) => (
  <section title={heading}>{children}</section>
);

const status = exposeComponent(Status, {
  name: 'status',
  props: { label: z.string().refine((label) => label !== 'refused') },
  fallback: ({ tag, status }: FallbackProps) => <i>{`${tag} ${status}`}</i>,
});
const note = exposeComponent(({ children }: { children: string }) => <q>{children}</q>, {
  name: 'note',
  children: 'text',
});
const panel = exposeComponent(Panel, { name: 'panel', props: { heading: z.string() }, children: [status, note] });

function App({ token }: { token: string }) {
  const [clicks, setClicks] = useState(0);
  const lookup = useTool({
    name: 'lookup',
    description: 'Gives a token.',
    handler: () => log.push(['lookup', clicks]) && { token },
    deps: [],
  });
  const redeem = useTool({
    name: 'redeem',
    description: 'Redeems a token.',
    schema: z.object({ token: z.string() }),
    handler: (input) => log.push(['redeem', input.token]) && { receipt: `paid-${input.token}` },
    needsApproval: true,
  });
  const chat = useUiChat({ system: `Clicks: ${clicks}`, components: [status, panel], tools: [lookup, redeem] });
  const count = useStructuredChat({ schema: z.object({ n: z.number() }) });
  const [asking] = chat.approvals;
  const button = (name: string, act: () => unknown) => (
    <button type="button" onClick={act}>
      {name}
    </button>
  );
  return (
    <>
      {button('Click', () => setClicks(clicks + 1))}
      {button('Send', () => chat.sendMessage({ role: 'user', content: 'Go' }))}
      {button('Stop', chat.stop)}
      {button('Count', () => count.sendMessage('Count'))}
      {asking && button('Allow', () => chat.approve(asking.id))}
      {asking && button('Deny', () => chat.deny(asking.id))}
      <p id="state">{`${chat.status} ${chat.messages.length} ${chat.error?.code ?? 'ok'}`}</p>
      <p id="count">{count.lastAssistantMessage?.content?.n}</p>
      <main>{chat.lastAssistantMessage?.ui}</main>
    </>
  );
}

export function mount(model: never, token: string) {
  const root = createRoot(document.body.appendChild(document.createElement('div')));
  root.render(
    <StrictMode>
      <TabsideProvider model={model}>
        <App token={token} />
      </TabsideProvider>
    </StrictMode>,
  );
  return () => root.unmount();
}

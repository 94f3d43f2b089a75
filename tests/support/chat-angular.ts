/** The workflow application in Angular, without zones. chat-react.tsx is its twin. */
import '@angular/compiler';
import { Component, Input, provideZonelessChangeDetection, signal } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import {
  createTool,
  exposeComponent,
  provideTabside,
  renderUi,
  structuredChatResource,
  type UiNode,
  uiChatResource,
} from 'tabside/angular';
import { z } from 'zod';

export const log: unknown[] = [];
let token = '';

@Component({ selector: 'app-status', template: '<output>{{ shown() }}</output>' })
class Status {
  @Input() label = '';
  shown() {
    if (this.label === 'boom') throw new Error('boom');
    return this.label;
  }
}

@Component({ selector: 'app-waiting', template: '<i>{{ tag }} {{ status }}</i>' })
class Waiting {
  @Input() tag = '';
  @Input() status = '';
}

@Component({ selector: 'app-note', template: '<q><ng-content /></q>' })
class Note {}

@Component({ selector: 'app-panel', template: '<section [title]="heading"><ng-content /></section>' })
class Panel {
  @Input() heading = '';
}

const label = z.string().refine((text) => text !== 'refused');
const status = exposeComponent(Status, { name: 'status', props: { label }, fallback: Waiting });
const note = exposeComponent(Note, { name: 'note', children: 'text' });
const panel = exposeComponent(Panel, { name: 'panel', props: { heading: z.string() }, children: [status, note] });
const components = [status, panel];

@Component({ selector: 'main', template: '' })
class Generated {
  readonly nodes = signal<readonly UiNode[] | undefined>([]);
  @Input() set ui(nodes: readonly UiNode[] | undefined) {
    this.nodes.set(nodes);
  }
  constructor() {
    renderUi(this.nodes, components);
  }
}

@Component({
  selector: 'app-root',
  imports: [Generated],
  template: `
    <button (click)="clicks.set(clicks() + 1)">Click</button>
    <button (click)="chat.sendMessage({ role: 'user', content: 'Go' })">Send</button>
    <button (click)="chat.stop()">Stop</button>
    <button (click)="count.sendMessage('Count')">Count</button>
    @for (call of chat.approvals(); track call.id) {
      <button (click)="chat.approve(call.id)">Allow</button>
      <button (click)="chat.deny(call.id)">Deny</button>
    }
    <p id="state">{{ chat.status() }} {{ chat.messages().length }} {{ chat.error()?.code ?? 'ok' }}</p>
    <p id="count">{{ count.lastAssistantMessage()?.content?.n }}</p>
    <main [ui]="chat.lastAssistantMessage()?.ui"></main>
  `,
})
class App {
  readonly clicks = signal(0);
  readonly tools = [
    createTool({
      name: 'lookup',
      description: 'Gives a token.',
      handler: () => log.push(['lookup', this.clicks()]) && { token },
    }),
    createTool({
      name: 'redeem',
      description: 'Redeems a token.',
      schema: z.object({ token: z.string() }),
      handler: (input) => log.push(['redeem', input.token]) && { receipt: `paid-${input.token}` },
      needsApproval: true,
    }),
  ];
  readonly chat = uiChatResource(() => ({ system: `Clicks: ${this.clicks()}`, components, tools: this.tools }));
  readonly count = structuredChatResource({ schema: z.object({ n: z.number() }) });
}

export async function mount(model: never, given: string) {
  token = given;
  document.body.append(document.createElement('app-root'));
  const providers = [provideZonelessChangeDetection(), provideTabside({ model })];
  const application = await bootstrapApplication(App, { providers });
  return () => application.destroy();
}

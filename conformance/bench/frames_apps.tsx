/** One chat page in each renderer, written as an application would, with development builds. Each gives its `send`. */
import '@angular/compiler';
import { Component, Input, provideZonelessChangeDetection, signal } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import type { ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { exposeComponent, type LanguageModel, type SavedChat, type UiNode } from 'tabside';
import { renderUi, uiChatResource } from 'tabside/angular';
import { useUiChat } from 'tabside/react';
import { z } from 'zod';

function kit(card: unknown, line: unknown) {
  const children = [exposeComponent(line, { name: 'Line', children: 'text' })];
  return [exposeComponent(card, { name: 'Card', props: { title: z.string() }, children })];
}

export function element(model: LanguageModel, saved: SavedChat) {
  const make = (tag: string, ...children: (Node | string)[]) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  const components = kit(
    ({ title }: { title: string }, children: Node) => make('section', make('h3', title), children),
    (_: unknown, text: Node) => make('p', text),
  );
  const chat = document.body.appendChild(document.createElement('tabside-chat'));
  chat.options = { model, saved, components };
  return chat.chat.send;
}

const reactKit = kit(
  ({ title, children }: { title: string; children: ReactNode }) => (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  ),
  ({ children }: { children: string }) => <p>{children}</p>,
);

function ReactPage({ model, saved, ready }: { model: LanguageModel; saved: SavedChat; ready(send: unknown): void }) {
  const chat = useUiChat({ model, saved, components: reactKit });
  ready(chat.sendMessage);
  return chat.messages.map((message) => (
    <article key={message.id}>{message.role === 'user' ? String(message.content) : message.ui}</article>
  ));
}

export function react(model: LanguageModel, saved: SavedChat) {
  const root = createRoot(document.body.appendChild(document.createElement('div')));
  return new Promise((ready) => root.render(<ReactPage {...{ model, saved, ready }} />));
}

@Component({ selector: 'section', template: '<h3>{{ title }}</h3><ng-content />' })
class Card {
  @Input() title = '';
}

@Component({ selector: 'p', template: '<ng-content />' })
class Line {}

const angularKit = kit(Card, Line);

@Component({ selector: 'app-ui', template: '' })
class Generated {
  readonly nodes = signal<readonly UiNode[]>([]);
  @Input() set ui(nodes: readonly UiNode[]) {
    this.nodes.set(nodes);
  }
  constructor() {
    renderUi(this.nodes, angularKit);
  }
}

export async function angular(model: LanguageModel, saved: SavedChat) {
  @Component({
    selector: 'app-root',
    imports: [Generated],
    template: `@for (message of chat.messages(); track message.id) {
      <article>@if (message.role === 'user') { {{ message.content }} } @else { <app-ui [ui]="message.ui" /> }</article>
    }`,
  })
  class Page {
    readonly chat = uiChatResource({ model, saved, components: angularKit });
  }
  document.body.append(document.createElement('app-root'));
  const application = await bootstrapApplication(Page, { providers: [provideZonelessChangeDetection()] });
  return application.components[0]?.instance.chat.sendMessage;
}

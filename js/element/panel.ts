import type { Chat } from '../chat/chat.ts';
import type { ChatState } from '../chat/types.ts';
import { downloadSize, type SizeOfName } from './consent.ts';
import { make, megabytes, say } from './dom.ts';
import { MessageView } from './message.ts';
import { STYLE } from './style.ts';

const STATUS = { idle: '', restoring: 'Restoring the chat…', loading: 'Loading the model…', running: 'Answering…' };

/** The element's shadow tree, kept in step with its chat. */
export class Panel {
  readonly #chat: Chat;
  readonly #sizeOfName: SizeOfName;
  readonly #host: HTMLElement;
  readonly #views: MessageView[] = [];
  /** The source that the user is asked about, and the last one that needs no more asking. */
  #asking: string | undefined;
  #allowed: string | undefined;

  readonly #log = make('div', 'log', { role: 'log', ariaLabel: 'Conversation', tabIndex: 0 });
  readonly #status = make('p', 'status', { role: 'status' });
  readonly #progress = make('progress', 'progress', { ariaLabel: 'Model download', hidden: true });
  readonly #input = make('textarea', 'input', { ariaLabel: 'Message', rows: 1, dir: 'auto' });
  readonly #send = make('button', 'button primary send', {}, 'Send');
  readonly #stop = this.#button('Stop', 'stop', () => this.#chat.stop());
  readonly #consent = this.#notice(
    'consent',
    this.#button('Download', 'primary', () => this.#allow(this.#asking, true)),
  );
  readonly #again = this.#button('Try again', 'retry', () => this.#retry());
  readonly #error = this.#notice('error', this.#again);
  readonly #approval = this.#notice(
    'approval',
    this.#button('Deny', 'deny', () => this.#decide(this.#chat.deny)),
    this.#button('Allow', 'primary', () => this.#decide(this.#chat.approve)),
  );

  /** This file is bundled apart, so whatever uses the page's one runtime is handed in. */
  constructor(host: HTMLElement, chat: Chat, sizeOfName: SizeOfName) {
    this.#chat = chat;
    this.#sizeOfName = sizeOfName;
    this.#host = host;
    const form = make('form', 'composer', {}, this.#input, this.#stop, this.#send);
    const root = host.attachShadow({ mode: 'open' });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    root.append(this.#log, this.#status, this.#progress, this.#approval, this.#error, this.#consent, form);
    form.onsubmit = (event) => {
      event.preventDefault();
      const text = this.#input.value.trim();
      if (!text) return;
      this.#input.value = '';
      void this.#chat.send(text);
      this.#log.scrollTop = this.#log.scrollHeight;
    };
    this.#input.onkeydown = (event) => {
      // Safari ends a composition before its Enter arrives, which only the key code then shows.
      if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      form.requestSubmit();
    };
    // The model loads, and reads the system prompt, while the user types.
    this.#input.oninput = () => {
      const { status, error } = this.#chat.state;
      if (!this.#chat.model && status === 'idle' && !error) void this.#chat.load();
    };
    chat.subscribe((state) => this.#render(state));
  }

  refresh(): void {
    const host = this.#host;
    if (!host.isConnected) {
      void this.#chat.dispose();
      return;
    }
    const { model } = this.#chat.options;
    const remote = (typeof model === 'string' || model instanceof URL) && host.getAttribute('consent') !== 'given';
    this.#input.placeholder = host.getAttribute('placeholder') ?? 'Write a message';
    this.#ask(remote && `${model}` !== this.#allowed ? `${model}` : undefined);
    this.#chat.open();
    this.#render(this.#chat.state);
  }

  #ask(source: string | undefined): void {
    if (source === this.#asking) return;
    this.#asking = source;
    this.#tell(this.#consent);
    if (!source) return;
    const explain = (bytes: number | null) => {
      if (source !== this.#asking) return;
      if (bytes === 0) return this.#allow(source);
      const size = bytes ? `about ${megabytes(bytes)}` : 'which may be large';
      this.#tell(this.#consent, `This chat runs on your device. It first needs to download a model, ${size}.`);
    };
    // If the size cannot be found, loading will say why.
    void downloadSize(source, this.#sizeOfName).then(explain, () => explain(null));
  }

  #allow(source: string | undefined, load = false): void {
    this.#allowed = source;
    this.#ask(undefined);
    this.#render(this.#chat.state);
    if (load) void this.#chat.load();
  }

  /** If no request is waiting for its answer, it was loading that failed, and the last answer must stay. */
  #retry(): void {
    const last = this.#chat.state.messages.at(-1);
    const answered = !last || (last.status === 'complete' && !last.toolCalls.length);
    void (answered ? this.#chat.load() : this.#chat.retry());
  }

  #decide(decide: (callId: string) => void): void {
    const [call] = this.#chat.state.approvals;
    if (call) decide(call.id);
  }

  #render({ messages, approvals: [call], status, progress, error }: ChatState): void {
    const log = this.#log;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    const stale = this.#views.findIndex((view, index) => !(messages[index] && view.shows(messages[index])));
    if (stale >= 0) for (const view of this.#views.splice(stale)) view.remove();
    messages.forEach((message, index) => {
      const view = this.#views[index] ?? new MessageView(message, index, this.#host);
      if (index === this.#views.length) log.append(view.element);
      this.#views[index] = view;
      view.show(message, this.#chat.options.components);
    });

    const { loadedBytes, totalBytes, fraction, phase } = progress ?? {};
    const fetching = phase === 'fetch';
    // The status is spoken, so the changing count is drawn by a style, which is not.
    if (this.#status.textContent !== STATUS[status]) this.#status.textContent = STATUS[status];
    this.#progress.hidden = status !== 'loading';
    this.#status.dataset.count =
      fetching && loadedBytes && totalBytes ? `${megabytes(loadedBytes)} of ${megabytes(totalBytes)}` : '';
    if (fetching && fraction != null) this.#progress.value = fraction;
    else this.#progress.removeAttribute('value');
    this.#tell(this.#approval, call && `Allow ${call.name} with ${JSON.stringify(call.arguments)}?`);
    this.#tell(this.#error, error?.message);
    this.#input.disabled = this.#send.disabled = this.#again.hidden = !!this.#asking;
    this.#stop.hidden = status === 'idle';
    if (following) log.scrollTop = log.scrollHeight;
  }

  /** A button goes away once it is pressed, so the focus returns to the message box. */
  #button(label: string, part: string, act: () => unknown): HTMLButtonElement {
    const onclick = () => {
      act();
      this.#input.focus();
    };
    return make('button', `button ${part}`, { type: 'button', onclick }, label);
  }

  #notice(part: string, ...buttons: HTMLElement[]): HTMLElement {
    return make('section', part, { hidden: true }, make('p', 'notice', { role: 'alert' }), ...buttons);
  }

  #tell(notice: HTMLElement, text?: string): void {
    notice.hidden = !text;
    say(notice.firstChild as HTMLElement, text);
  }
}

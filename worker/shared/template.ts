/** Renders a model's own Jinja chat template, for the engines that take a raw prompt. */
import { Template } from '@huggingface/jinja';
import type { ChatMessage, EngineInfo, Part, Request } from '../bridge.ts';
import { TabsideError } from '../errors.ts';

export interface TemplateOptions {
  bosToken?: string | undefined;
  eosToken?: string | undefined;
  /** Text that stands for each image or sound. Without it the template gets typed parts and writes its own. */
  mediaMarker?: string | undefined;
}

export type Conversation = Pick<Request, 'messages' | 'tools' | 'reasoning' | 'prefix'>;

/** Stands for a message's text while we find out what a template writes around it. */
const PROBE = 'tabside7f3a9probe';
const PROBE_MESSAGES: ChatMessage[] = [{ role: 'user', content: PROBE }];

export class ChatTemplate {
  readonly source: string;
  readonly replyOpening: NonNullable<EngineInfo['replyOpening']>;
  readonly #template: Template;
  readonly #options: TemplateOptions;
  /** Some vision templates read content only as a list of parts. */
  #needsParts = false;
  readonly #takesSystem: boolean;

  /** Throws INVALID_MODEL unless the template can render one user message. */
  constructor(source: string, options: TemplateOptions = {}) {
    this.source = source;
    this.#options = options;
    try {
      // Jinja2 reads every kind of line end as a newline, and this library does not.
      this.#template = new Template(source.replace(/\r\n?/g, '\n'));
      this.#needsParts = !this.#shows(PROBE_MESSAGES);
      this.replyOpening = { default: this.#opening(), on: this.#opening(true), off: this.#opening(false) };
    } catch (cause) {
      throw new TabsideError('INVALID_MODEL', `The model's chat template cannot be used: ${reason(cause)}`, { cause });
    }
    this.#takesSystem = this.#shows([
      { role: 'system', content: PROBE },
      { role: 'user', content: 'Hello' },
    ]);
  }

  /** The whole prompt, with `prefix`. It has the BOS token if the template writes one: do not add another. */
  render(request: Conversation): string {
    const messages = this.#takesSystem ? request.messages : mergeSystem(request.messages);
    try {
      return this.#apply({ ...request, messages }) + (request.prefix ?? '');
    } catch (cause) {
      const message = `The model's chat template refused these messages: ${reason(cause)}`;
      throw new TabsideError('INVALID_MESSAGE', message, { cause });
    }
  }

  /** What `prepare` can process: the prompt up to where the text of an empty last message will go. */
  renderAhead(request: Conversation): string {
    const last = request.messages.at(-1);
    if (last?.content !== '') return this.render(request);
    const prompt = this.render({
      ...request,
      messages: [...request.messages.slice(0, -1), { ...last, content: PROBE }],
    });
    return prompt.slice(0, Math.max(0, prompt.lastIndexOf(PROBE)));
  }

  #opening(reasoning?: boolean): string {
    const prompt = this.#apply({ messages: PROBE_MESSAGES, ...(reasoning !== undefined && { reasoning }) });
    if (!prompt.includes(PROBE)) throw new Error("it leaves out the user's text");
    return prompt.slice(prompt.lastIndexOf(PROBE) + PROBE.length);
  }

  /** A template refuses a shape either by raising or by leaving the text out. */
  #shows(messages: ChatMessage[]): boolean {
    try {
      return this.#apply({ messages }).includes(PROBE);
    } catch {
      return false;
    }
  }

  #apply({ messages, tools, reasoning }: Conversation): string {
    return this.#template.render({
      messages: messages.map((message) => this.#message(message)),
      add_generation_prompt: true,
      bos_token: this.#options.bosToken ?? '',
      eos_token: this.#options.eosToken ?? '',
      ...(tools?.length && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
      ...(reasoning !== undefined && { enable_thinking: reasoning }),
    });
  }

  #message(message: ChatMessage): Record<string, unknown> {
    const common = { role: message.role, content: this.#content(message.content) };
    if (message.role === 'tool') return { ...common, tool_call_id: message.callId, name: message.name };
    if (message.role !== 'assistant' || !message.toolCalls?.length) return common;
    return {
      ...common,
      tool_calls: message.toolCalls.map(({ id, ...call }) => ({ id, type: 'function', function: call })),
    };
  }

  #content(content: string | Part[]): unknown {
    const { mediaMarker } = this.#options;
    if (typeof content !== 'string' && mediaMarker === undefined) {
      return content.map((part) => (part.type === 'text' ? part : { type: part.type }));
    }
    const text =
      typeof content === 'string'
        ? content
        : content.map((part) => (part.type === 'text' ? part.text : mediaMarker)).join('');
    return this.#needsParts ? [{ type: 'text', text }] : text;
  }
}

/** For templates with no system role: the instructions open the first user message. */
function mergeSystem(messages: ChatMessage[]): ChatMessage[] {
  const [system, first, ...rest] = messages;
  if (system?.role !== 'system') return messages;
  if (first?.role !== 'user') return [{ role: 'user', content: system.content }, ...messages.slice(1)];
  const text = `${system.content}\n\n`;
  const content =
    typeof first.content === 'string' ? text + first.content : [{ type: 'text' as const, text }, ...first.content];
  return [{ role: 'user', content }, ...rest];
}

function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

import { steps } from './script.js';

const plain = (value) => JSON.parse(JSON.stringify(value, (_, item) => describe(item)));

function describe(item) {
  if (item instanceof ImageBitmap) return `bitmap ${item.width}x${item.height}`;
  if (item instanceof Blob) return `blob ${item.size}`;
  return item instanceof RegExp ? String(item) : item;
}

function hasNull(value) {
  return value === null || (typeof value === 'object' && Object.values(value).some(hasNull));
}

class ToolValue {
  constructor(fields) {
    if (fields.arguments && hasNull(fields.arguments)) throw new DOMException('A null in tool data.', 'DataError');
    Object.assign(this, fields);
  }
}

/**
 * Replaces Chrome's Prompt API with one that follows a script, for what its echo model cannot do.
 * `replies` are used in order, and then `otherwise`. Besides those in script.js, a step may be
 * `{ callID, name, arguments }` (a tool call) or `{ overflow: true }` (the context fills up).
 *
 * The result records what the API was asked, as JSON. `onCreate` runs within each `create()`.
 */
export function scriptChrome(replies = [], { availability = 'available', tools = true, otherwise, onCreate } = {}) {
  const script = { replies: [...replies], probes: [], sessions: [], prompts: [], clones: 0, destroyed: 0 };

  class Session extends EventTarget {
    contextWindow = 4096;
    contextUsage = 0;
    #ended = new AbortController();

    constructor(options) {
      super();
      this.options = options;
      this.history = options.initialPrompts ?? [];
      this.index = script.sessions.push(options) - 1;
    }

    promptStreaming(input, { signal, ...options } = {}) {
      const stop = AbortSignal.any([this.#ended.signal, ...(signal ? [signal] : [])]);
      stop.throwIfAborted();
      const prompt = {
        session: this.index,
        history: this.history,
        tools: this.options.tools,
        ...plain({ input, options }),
      };
      script.prompts.push(prompt);
      const start = async (stream) => {
        stop.addEventListener('abort', () => stream.error(stop.reason));
        let content = '';
        for await (const step of steps(script.replies.shift() ?? otherwise, prompt)) {
          if (stop.aborted) return;
          if (typeof step === 'string') content += step;
          if (step.overflow) this.dispatchEvent(new Event('contextoverflow'));
          else stream.enqueue(typeof step === 'string' ? step : { type: 'tool-call', value: step });
        }
        this.history = this.history.concat(prompt.input, { role: 'assistant', content });
        stream.close();
      };
      return new ReadableStream({ start });
    }

    async clone() {
      script.clones++;
      return new Session({ ...this.options, initialPrompts: this.history });
    }

    destroy() {
      script.destroyed++;
      this.#ended.abort(new DOMException('The session was destroyed.', 'InvalidStateError'));
    }
  }

  globalThis.LanguageModel = {
    async availability(options) {
      script.probes.push(plain(options));
      return typeof availability === 'function' ? availability(options) : availability;
    },
    async create({ signal, monitor, ...options }) {
      const target = new EventTarget();
      monitor?.(target);
      const progress = (loaded) => target.dispatchEvent(new ProgressEvent('downloadprogress', { loaded, total: 1 }));
      await onCreate?.({ progress, signal });
      return new Session(plain(options));
    },
  };
  for (const name of ['LanguageModelToolCall', 'LanguageModelToolSuccess', 'LanguageModelToolError']) {
    globalThis[name] = tools ? class extends ToolValue {} : undefined;
  }
  return script;
}

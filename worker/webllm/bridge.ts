/** A WebLLM engine that tabside loads and owns, in a worker of its own. */
import type * as WebLlm from '@mlc-ai/web-llm';
import type { Bridge, Capability, Chunk, EngineInfo, Finish, LoadSpec, Progress, Request } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { probeGpu } from '../shared/device.ts';
import { importLibrary } from '../shared/library.ts';
import { vendorFile } from '../vendor.ts';
import { WebLlmChat } from './chat.ts';
import { explainFailure, filesUrl, findRecord } from './files.ts';
import { PLACEHOLDER, SAMPLING } from './request.ts';

interface ChatConfig {
  context_window_size: number;
  conv_template: { roles: { user: string }; seps: string[]; stop_str: string[]; role_templates?: object };
}

interface TokenizerFile {
  added_tokens?: { content: string; special: boolean }[];
}

const VISION_MODEL: WebLlm.ModelType.VLM = 2;

export class WebLlmBridge implements Bridge {
  #engine: WebLlm.MLCEngine | undefined;
  #chat!: WebLlmChat;

  async load(spec: LoadSpec, { signal, emit }: Context<Progress>): Promise<EngineInfo> {
    const { source = '', contextSize } = spec;
    const gpu = await probeGpu();
    if (!gpu) throw new TabsideError('PLATFORM_UNSUPPORTED', "WebLLM needs WebGPU. Use the engine 'wllama' here.");
    // Most catalogue entries that need the feature do not say so, and would fail after the download.
    if (/q\df16/.test(source) && !gpu.shaderF16) {
      throw new TabsideError('PLATFORM_UNSUPPORTED', `${source} needs a GPU with shader-f16. Use its q4f32 form.`);
    }

    const webllm = await importLibrary<typeof WebLlm>(vendorFile(spec.vendorUrl, '@mlc-ai/web-llm', 'lib/index.js'));
    const record = findRecord(source, webllm.prebuiltAppConfig.model_list);
    const engine = new webllm.MLCEngine({
      appConfig: { model_list: [record] },
      initProgressCallback: (report) => emit(toProgress(report)),
    });
    this.#engine = engine;
    const sizes = contextSize === undefined ? {} : { context_window_size: contextSize, sliding_window_size: -1 };
    try {
      await new Promise((resolve, reject) => {
        signal.throwIfAborted();
        signal.addEventListener('abort', () => reject(signal.reason));
        engine.reload(record.model_id, sizes).then(resolve, reject);
      });
    } catch (cause) {
      signal.throwIfAborted();
      throw await explainFailure(cause, record);
    }
    return this.#describe(engine, record, sizes);
  }

  /** WebLLM tells nothing of what it loaded, so its copies of the model's files are read instead. */
  async #describe(engine: WebLlm.MLCEngine, record: WebLlm.ModelRecord, sizes: object): Promise<EngineInfo> {
    const read = async (name: string) => (await caches.match(filesUrl(record.model) + name))?.json();
    const config: ChatConfig = { ...(await read('mlc-chat-config.json')), ...record.overrides, ...sizes };
    const { added_tokens: added = [] }: TokenizerFile = (await read('tokenizer.json')) ?? {};
    const template = config.conv_template;
    this.#chat = new WebLlmChat(engine, {
      userRole: template.roles.user,
      separators: template.seps,
      stopStrings: template.stop_str,
      literalTurns: record.model_manifest !== undefined || !template.role_templates,
      lastReply: () => engine.getMessage(),
    });
    const capabilities: Capability[] = ['grammar', 'limit', 'exactReuse'];
    if (added.some(({ content }) => content === '<think>')) capabilities.push('reasoning');
    if (record.model_type === VISION_MODEL) capabilities.push('image');
    const special = added.filter((token) => token.special).map((token) => token.content);
    return {
      engine: 'webllm',
      model: record.model_id,
      backend: 'webgpu',
      threads: null,
      contextSize: config.context_window_size > 0 ? config.context_window_size : null,
      capabilities,
      sampling: SAMPLING,
      controlTokens: [...new Set([...special, ...template.stop_str.filter((stop) => stop.length > 1), PLACEHOLDER])],
      chatTemplate: null,
      replyOpening: null,
    };
  }

  async stream(request: Request, context: Context<Chunk>): Promise<Finish> {
    try {
      return await this.#chat.stream(request, context);
    } catch (cause) {
      // WebLLM unloads itself when its device is lost. These errors are the only sign.
      if (!/^(AbortError|ModelNotLoadedError)/.test(String(cause))) throw cause;
      throw new TabsideError('ENGINE_CRASHED', 'The GPU device was lost. Load the model again, or a smaller one.', {
        cause,
      });
    }
  }

  async close(): Promise<void> {
    await this.#engine?.unload();
  }
}

function toProgress({ text, progress }: WebLlm.InitProgressReport): Progress {
  const phase = /^(Start to fetch|Fetching)/.test(text) ? 'fetch' : 'init';
  return { phase, file: null, loadedBytes: null, totalBytes: null, fraction: phase === 'fetch' ? progress : null };
}

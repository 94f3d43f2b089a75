/** Runs a GGUF model on wllama, from a prompt that we render with the model's own chat template. */
import type { Bridge, Chunk, EngineInfo, Finish, LoadSpec, Part, Progress, Request, Sampling } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { chooseContextSize } from '../shared/context-size.ts';
import { paintImage } from '../shared/paint-image.ts';
import { evict } from '../shared/store.ts';
import { ChatTemplate } from '../shared/template.ts';
import { getFiles, type Settings } from './files.ts';
import { invalidModel, readHeader } from './gguf.ts';
import { loadParams, usesGpu } from './params.ts';
import { type Model, Reply, SAMPLING_NAMES } from './reply.ts';
import { loadRuntime } from './runtime.ts';
import { type Prompt, Server } from './server.ts';

/** llama.cpp's own limit is 8 GiB, twice what WebAssembly can hold, and wllama cannot lower it. */
const MAX_SAVED_BYTES = 512 * 2 ** 20;

export class WllamaBridge implements Bridge {
  #server: Server | undefined;
  #start!: (signal?: AbortSignal) => Promise<Server>;
  #maxSavedBytes = MAX_SAVED_BYTES;
  #model!: Model;
  #template!: ChatTemplate;
  /** The BOS token, if the engine adds one to every prompt. */
  #addedBos = '';

  async load(spec: LoadSpec, context: Context<Progress>): Promise<EngineInfo> {
    const onGpu = await usesGpu(spec);
    const [files, createWllama] = await Promise.all([getFiles(spec, context), loadRuntime(spec.vendorUrl)]);
    context.emit({ phase: 'init', file: null, loadedBytes: null, totalBytes: null, fraction: null });
    const { name, blobs } = files;
    const settings: Settings = spec.settings ?? {};
    const forget = async (error: unknown) => {
      if (error instanceof TabsideError && error.code === 'INVALID_MODEL') await evict(files.urls);
      throw error;
    };
    const header = await readHeader(blobs[0], name).catch(forget);
    const { special, bosToken, eosToken } = header;
    const contextSize = chooseContextSize(spec.contextSize, header.trainedContext);
    const chatTemplate = settings.chatTemplate ?? header.chatTemplate;
    if (!chatTemplate)
      throw invalidModel(name, 'has no chat template. Use a model tuned for chat, or give a template.');
    const padToken = special.find(({ hidden }) => hidden)?.text;
    if (!padToken) throw invalidModel(name, 'has no control tokens, so it cannot end a turn.');

    this.#maxSavedBytes = settings.maxSavedBytes ?? MAX_SAVED_BYTES;
    this.#start = async (signal) => {
      const server = new Server(createWllama);
      this.#server = server;
      await server.load(blobs, name, loadParams(spec, header, blobs, onGpu), signal);
      this.#model = { server, contextSize, special, padToken };
      this.#template = new ChatTemplate(chatTemplate, { bosToken, eosToken, mediaMarker: server.mediaMarker });
      return server;
    };
    const { wllama, mediaMarker } = await this.#start(context.signal).catch(forget);
    this.#addedBos = wllama.mustAddBosToken() ? (bosToken ?? '') : '';
    const media = (['image', 'audio'] as const).filter((kind) => wllama.supportInputModality(kind));
    return {
      engine: 'wllama',
      model: settings.model ?? name,
      backend: onGpu ? 'webgpu' : 'wasm',
      threads: wllama.getNumThreads(),
      contextSize,
      capabilities: ['grammar', 'prefix', 'score', 'count', 'limit', ...media],
      sampling: Object.keys(SAMPLING_NAMES) as (keyof Sampling)[],
      controlTokens: [...special.map(({ text }) => text), ...(media.length ? [mediaMarker] : [])],
      chatTemplate,
      replyOpening: this.#template.replyOpening,
    };
  }

  async stream(request: Request, context: Context<Chunk>): Promise<Finish> {
    const prompt = await this.#prompt(request, 'render');
    return new Reply(this.#model, prompt, request, context).run();
  }

  async count(request: Request): Promise<number> {
    const prompt = await this.#prompt(request, 'render');
    return this.#model.server.count(prompt, this.#model.padToken);
  }

  async prepare(request: Request, { signal }: Context<never>): Promise<void> {
    const prompt = await this.#prompt(request, 'renderAhead');
    const { server, padToken, contextSize } = this.#model;
    if (!prompt.text || (await server.count(prompt, padToken)) >= contextSize) return;
    for await (const _ of server.complete(prompt, { max_tokens: 1 }, signal)) break;
  }

  async close(): Promise<void> {
    await this.#server?.wllama.exit();
  }

  /** May replace the server, and with it the model and the template. */
  async #prompt(request: Request, method: 'render' | 'renderAhead'): Promise<Prompt> {
    if (this.#model.server.savedBytes > this.#maxSavedBytes) {
      await this.close();
      await this.#start().catch((cause: unknown) => {
        throw new TabsideError('ENGINE_CRASHED', 'wllama could not start again. Load the model anew.', { cause });
      });
    }
    const text = this.#template[method](request);
    const parts = request.messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content));
    const media = await Promise.all(parts.filter((part) => part.type !== 'text').map(mediaBytes));
    return { text: text.startsWith(this.#addedBos) ? text.slice(this.#addedBos.length) : text, media };
  }
}

/** The browser decodes images, since llama.cpp reads neither WebP nor a photo's orientation. */
async function mediaBytes({ type, blob }: Exclude<Part, { type: 'text' }>): Promise<Uint8Array> {
  if (type === 'audio') return new Uint8Array(await blob.arrayBuffer());
  const { canvas } = await paintImage(blob);
  return new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
}

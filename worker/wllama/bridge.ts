/** Runs a GGUF model on wllama, from a prompt that we render with the model's own chat template. */
import type { LoadModelParams } from '@wllama/wllama/esm/index.js';
import type { Bridge, Chunk, EngineInfo, Finish, LoadSpec, Part, Progress, Request, Sampling } from '../bridge.ts';
import { DEFAULT_CONTEXT_SIZE } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { evict } from '../shared/store.ts';
import { ChatTemplate } from '../shared/template.ts';
import { getFiles, type ModelFiles, type Settings } from './files.ts';
import { type Header, invalidModel, readHeader } from './gguf.ts';
import { type Model, Reply, SAMPLING_NAMES } from './reply.ts';
import { importLibrary, type Prompt, Server } from './server.ts';

export class WllamaBridge implements Bridge {
  #server: Server | undefined;
  #model!: Model;
  #template!: ChatTemplate;
  /** The BOS token, if the engine adds one to every prompt. */
  #addedBos = '';

  async load(spec: LoadSpec, context: Context<Progress>): Promise<EngineInfo> {
    const [files, library] = await Promise.all([getFiles(spec, context), importLibrary(spec.vendorUrl)]);
    context.emit({ phase: 'init', file: null, loadedBytes: null, totalBytes: null, fraction: null });
    this.#server = new Server(library, spec.vendorUrl);
    const { header, contextSize } = await start(this.#server, files, spec, context.signal).catch(async (error: unknown) => {
      if (error instanceof TabsideError && error.code === 'INVALID_MODEL') await evict(files.urls);
      throw error;
    });
    return this.#describe(this.#server, files.name, header, contextSize, spec);
  }

  async stream(request: Request, context: Context<Chunk>): Promise<Finish> {
    return new Reply(this.#model, await this.#prompt(this.#template.render(request), request), request, context).run();
  }

  async count(request: Request): Promise<number> {
    return this.#model.count(await this.#prompt(this.#template.render(request), request));
  }

  async prepare(request: Request, { signal }: Context<never>): Promise<void> {
    const prompt = await this.#prompt(this.#template.renderAhead(request), request);
    if (!prompt.text || (await this.#model.count(prompt)) >= this.#model.contextSize) return;
    for await (const _ of this.#model.server.complete(prompt, { max_tokens: 1 }, signal)) break;
  }

  async close(): Promise<void> {
    await this.#server?.wllama.exit();
  }

  #describe(server: Server, name: string, header: Header, contextSize: number, spec: LoadSpec): EngineInfo {
    const { wllama } = server;
    const { special, bosToken, eosToken } = header;
    const source = (spec.settings as Settings | undefined)?.chatTemplate ?? header.chatTemplate;
    if (!source) throw invalidModel(name, 'has no chat template. Use an instruction-tuned model, or pass chatTemplate.');
    const padToken = special.find(({ hidden }) => hidden)?.text;
    if (!padToken) throw invalidModel(name, 'has no control tokens, so its turns cannot be told apart.');
    const media = (['image', 'audio'] as const).filter((kind) => wllama.supportInputModality(kind));
    const mediaMarker = (wllama.getLoadedContextInfo() as { media_marker?: string }).media_marker;
    this.#template = new ChatTemplate(source, { bosToken, eosToken, mediaMarker });
    this.#addedBos = wllama.mustAddBosToken() ? (bosToken ?? '') : '';
    this.#model = { server, contextSize, special, count: (prompt) => server.count(prompt, padToken) };
    return {
      engine: 'wllama',
      model: name,
      backend: spec.backend === 'webgpu' ? 'webgpu' : 'wasm',
      threads: wllama.getNumThreads(),
      contextSize,
      capabilities: ['grammar', 'prefix', 'score', 'count', 'limit', ...media],
      sampling: Object.keys(SAMPLING_NAMES) as (keyof Sampling)[],
      controlTokens: [...special.map(({ text }) => text), ...(media.length && mediaMarker ? [mediaMarker] : [])],
      chatTemplate: source,
      replyOpening: this.#template.replyOpening,
    };
  }

  async #prompt(text: string, { messages }: Request): Promise<Prompt> {
    const parts = messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content));
    const media = await Promise.all(parts.filter((part) => part.type !== 'text').map(mediaBytes));
    return { text: text.startsWith(this.#addedBos) ? text.slice(this.#addedBos.length) : text, media };
  }
}

async function start(server: Server, { name, blobs }: ModelFiles, spec: LoadSpec, signal: AbortSignal) {
  const header = await readHeader(blobs[0], name);
  const trained = header.trainedContext ?? Number.POSITIVE_INFINITY;
  const contextSize = spec.contextSize ?? Math.min(DEFAULT_CONTEXT_SIZE, trained);
  if (contextSize > trained) {
    throw new TabsideError('INVALID_OPTION', `contextSize is ${contextSize}, but ${name} reads at most ${trained} tokens.`);
  }
  const bytes = blobs.reduce((sum, blob) => sum + blob.size, 0);
  await server.load(blobs, name, loadParams(spec, contextSize, bytes), signal);
  return { header, contextSize };
}

function loadParams(spec: LoadSpec, contextSize: number, bytes: number): LoadModelParams {
  const onGpu = spec.backend === 'webgpu';
  // Logical cores beyond the physical ones only wait at barriers, but a small machine has none to spare.
  const cores = navigator.hardwareConcurrency;
  const threads = crossOriginIsolated ? (spec.numThreads ?? Math.min(cores, Math.max(2, cores >> 1), 8)) : 1;
  // A cancel is noticed between batches, so a batch is about a second of work. An image must fit in one.
  const cpuBatch = Math.min(128, Math.max(4, 2 ** Math.floor(Math.log2((threads * 3.5e9) / bytes))));
  const batch = spec.settings?.mmproj ? 1024 : onGpu ? 256 : cpuBatch;
  return {
    n_ctx: contextSize,
    n_threads: threads,
    n_batch: batch,
    n_ubatch: batch,
    // One slot: what is reused is the prefix shared with an earlier prompt, and nothing is ever shifted out.
    n_parallel: 1,
    ctx_shift: false,
    cache_idle_slots: false,
    warmup: false,
    // Never used, but llama.cpp refuses to start if it cannot analyse the model's own.
    chat_template: 'chatml',
    ...(!onGpu && { n_gpu_layers: 0, mmproj_offload: false, flash_attn: false }),
  };
}

/** The browser decodes images, since llama.cpp reads neither WebP nor a photo's orientation. */
async function mediaBytes({ type, blob }: Exclude<Part, { type: 'text' }>): Promise<Uint8Array> {
  if (type === 'audio') return new Uint8Array(await blob.arrayBuffer());
  const bitmap = await createImageBitmap(blob);
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  const surface = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  // Transparent pixels would otherwise be read as black.
  surface.fillStyle = 'white';
  surface.fillRect(0, 0, canvas.width, canvas.height);
  surface.drawImage(bitmap, 0, 0);
  bitmap.close();
  return new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
}

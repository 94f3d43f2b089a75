/** From a folder's URL to a model that is ready to run. */
import type { PretrainedModelOptions } from '@huggingface/transformers';
import type { LoadSpec, Progress } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { chooseContextSize } from '../shared/context-size.ts';
import { ChatTemplate } from '../shared/template.ts';
import { Folder, MODEL_ID } from './folder.ts';
import type { Senses } from './media.ts';
import type { Decoder } from './reply.ts';
import { type Runtime, requireGpuMemory, startRuntime } from './runtime.ts';
import { Sequence } from './sequence.ts';
import { type TokenizerFile, Vocabulary } from './vocabulary.ts';

export interface Loaded {
  runtime: Runtime;
  decoder: Decoder;
  template: ChatTemplate;
  senses: Senses | undefined;
}

interface Config {
  model_type: string;
  max_position_embeddings?: number;
  eos_token_id?: number | number[];
  text_config?: Config;
  'transformers.js_config'?: { dtype?: string | Record<string, string> };
  [other: string]: unknown;
}

type TokenSetting = string | { content: string } | null | undefined;

interface TokenizerConfig {
  chat_template?: string | { name: string; template: string }[];
  bos_token?: TokenSetting;
  eos_token?: TokenSetting;
}

const DTYPES = ['fp32', 'fp16', 'q8', 'int8', 'uint8', 'q4', 'q4f16', 'bnb4', 'q2', 'q2f16', 'q1', 'q1f16'];
const ENCODERS = { image: 'vision_encoder', audio: 'audio_encoder' } as const;
const PLACEHOLDER_KEYS = ['image_token_id', 'image_token_index', 'audio_token_id', 'audio_token_index', 'ignore_index'];

export async function load(spec: LoadSpec, context: Context<Progress>): Promise<Loaded> {
  const { source, dtype } = spec;
  if (!source || !URL.canParse(source))
    throw new TabsideError('INVALID_OPTION', "Transformers.js needs the URL of a model's folder.");
  if (dtype && !DTYPES.includes(dtype))
    throw new TabsideError('INVALID_OPTION', `dtype must be one of ${DTYPES.join(', ')}, not ${dtype}.`);
  if (spec.sha256) {
    throw new TabsideError(
      'INVALID_OPTION',
      'A folder is checked by the hashes in its manifest, and this one has none for sha256 to pin.',
    );
  }
  const folder = new Folder(source, spec.settings, context);
  try {
    return await loadFolder(folder, spec, context);
  } catch (cause) {
    if (cause instanceof TabsideError && cause.code === 'INVALID_MODEL') await folder.evict();
    throw cause;
  }
}

async function loadFolder(folder: Folder, spec: LoadSpec, context: Context<Progress>): Promise<Loaded> {
  const [runtime, config] = await Promise.all([startRuntime(spec), folder.json<Config>('config.json')]);
  const { library, backend, device } = runtime;
  const classes = [
    library.AutoModelForImageTextToText,
    library.AutoModelForAudioTextToText,
    library.AutoModelForCausalLM,
  ];
  const modelClass = classes.find((candidate) => candidate.supports(config.model_type));
  if (!modelClass || config.is_encoder_decoder) {
    throw new TabsideError('INVALID_MODEL', `Transformers.js has no chat model of the type ${config.model_type}.`);
  }
  const contextSize = chooseContextSize(
    spec.contextSize,
    (config.text_config ?? config).max_position_embeddings ?? undefined,
    (spec.settings?.contextWindow as number | null) ?? undefined,
  );
  const options = {
    device: backend,
    dtype: chooseDtype(spec, config, runtime),
    ...(device && { session_options: { executionProviders: [{ name: 'webgpu', device }] } }),
  } as PretrainedModelOptions;

  if (spec.settings?.minGpuMemoryMb && spec.backend !== 'wasm')
    await requireGpuMemory(device, Number(spec.settings.minGpuMemoryMb));

  folder.serve(library);
  const graphs = (await library.ModelRegistry.get_model_files(MODEL_ID, options as object)).filter(
    (path) => !path.endsWith('.json'),
  );
  await folder.require(['tokenizer_config.json', 'tokenizer.json', ...graphs]);
  context.emit({ phase: 'init', file: null, loadedBytes: null, totalBytes: null, fraction: null });

  const tokenizerConfig = await folder.json<TokenizerConfig>('tokenizer_config.json');
  const tokenizerFile = await folder.json<TokenizerFile>('tokenizer.json');
  const [bosToken, eosToken] = [tokenizerConfig.bos_token, tokenizerConfig.eos_token].map(tokenText);
  const template = new ChatTemplate(
    (spec.settings?.chatTemplate as string | null) ?? (await findTemplate(folder, tokenizerConfig)),
    { bosToken, eosToken },
  );
  const tokenizer = new library.PreTrainedTokenizer(tokenizerFile, tokenizerConfig);
  const model = await modelClass.from_pretrained(MODEL_ID, options).catch(explainFailure);
  context.signal.throwIfAborted();

  const stops = [
    config.eos_token_id,
    config.text_config?.eos_token_id,
    model.generation_config?.eos_token_id,
    tokenizer.eos_token_id,
  ];
  const decoder = {
    sequence: new Sequence(runtime, model),
    vocabulary: new Vocabulary(tokenizer, tokenizerFile),
    stopTokens: new Set(stops.flat().filter((id) => typeof id === 'number')),
    contextSize,
    drafts: spec.settings?.drafts !== false,
  };
  const kinds = (['image', 'audio'] as const).filter((kind) => ENCODERS[kind] in model.sessions);
  const placeholders = PLACEHOLDER_KEYS.map((key) => config[key]).filter((id) => typeof id === 'number');
  const processor = kinds.length ? await library.AutoProcessor.from_pretrained(MODEL_ID) : undefined;
  return { runtime, decoder, template, senses: processor && { processor, kinds, placeholders } };
}

/** On the CPU, 8-bit forms visibly lose quality and 4-bit forms are several times slower than fp32. */
function chooseDtype(
  spec: LoadSpec,
  config: Config,
  { backend, hasFloat16 }: Runtime,
): string | Record<string, string> {
  const forBackend = backend === 'wasm' ? 'fp32' : hasFloat16 ? 'q4f16' : 'q4';
  const dtype = spec.dtype ?? config['transformers.js_config']?.dtype ?? forBackend;
  if (hasFloat16 || typeof dtype !== 'string' || !dtype.endsWith('16')) return dtype;
  throw new TabsideError(
    'PLATFORM_UNSUPPORTED',
    `The dtype ${dtype} needs shader-f16, which this GPU lacks. Use 'q4' or 'fp32'.`,
  );
}

async function findTemplate(folder: Folder, { chat_template: inline }: TokenizerConfig): Promise<string> {
  const source =
    (Array.isArray(inline) ? inline.find(({ name }) => name === 'default')?.template : inline) ??
    (await (await folder.optional('chat_template.jinja'))?.text()) ??
    ((await folder.optional('chat_template.json')) &&
      (await folder.json<{ chat_template?: string }>('chat_template.json')).chat_template);
  if (source) return source;
  throw new TabsideError(
    'INVALID_MODEL',
    'The model has no chat template. Use one that is tuned for chat or instructions.',
  );
}

function tokenText(setting: TokenSetting): string | undefined {
  return typeof setting === 'string' ? setting : setting?.content;
}

/** Files are evicted only where they are plainly at fault: a shortage of memory must not cost a new download. */
function explainFailure(cause: unknown): never {
  if (cause instanceof TabsideError) throw cause;
  const reason = cause instanceof Error ? cause.message : String(cause);
  if (/protobuf|invalid model|out of bounds\.|external/i.test(reason)) {
    throw new TabsideError('INVALID_MODEL', `The model's ONNX files cannot be read: ${reason}`, { cause });
  }
  throw new TabsideError(
    'ENGINE_ERROR',
    `ONNX Runtime could not start the model, which may be too large for this device: ${reason}`,
    { cause },
  );
}

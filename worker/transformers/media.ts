/** Turns a prompt with images or sounds into model inputs, through the model's own processor. */
import type { Processor, RawImage, Tensor } from '@huggingface/transformers';
import { createSHA256 } from 'hash-wasm';
import type { Part } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { paintImage } from '../shared/paint-image.ts';
import type { Library } from './runtime.ts';
import type { Prompt } from './sequence.ts';
import { readWav } from './wav.ts';

export type MediaPart = Extract<Part, { blob: Blob }>;

export interface Senses {
  processor: Processor;
  kinds: MediaPart['type'][];
  /** The tokens that the encoders' outputs replace. */
  placeholders: number[];
}

export async function encodeWithMedia(
  library: Library,
  senses: Senses,
  text: string,
  parts: MediaPart[],
): Promise<Prompt> {
  const { processor, kinds, placeholders } = senses;
  const rate = processor.feature_extractor?.config.sampling_rate ?? 16_000;
  const hash = await createSHA256();
  const images: RawImage[] = [];
  const sounds: Float32Array[] = [];
  for (const { type, blob } of parts) {
    const bytes = await blob.arrayBuffer();
    hash.update(`${bytes.byteLength} `).update(new Uint8Array(bytes));
    if (type === 'image') images.push(await readImage(library, blob));
    else sounds.push(readWav(bytes, rate));
  }
  if (sounds.length > 1)
    throw new TabsideError('FEATURE_UNSUPPORTED', 'Transformers.js reads one sound in a conversation, not several.');

  // Processors take one argument for each kind of input that they know, and disagree about the order.
  const media = kinds.map((kind) => (kind === 'audio' ? (sounds[0] ?? null) : images.length ? images : null));
  const imagesFirst = [
    library.LlavaProcessor,
    library.Lfm2VlProcessor,
    library.PixtralProcessor,
    library.PaliGemmaProcessor,
  ];
  const ordered = imagesFirst.some((kind) => processor instanceof kind) ? [...media, text] : [text, ...media];
  const { input_ids: ids, attention_mask: _, ...inputs } = await processor(...ordered, { add_special_tokens: false });
  const tokens = Array.from((ids as Tensor).data as BigInt64Array, Number);
  const end = tokens.findLastIndex((token) => placeholders.includes(token)) + 1;
  if (!end)
    throw new TabsideError('INVALID_MODEL', "The model's chat template writes no placeholder for images or sounds.");
  // Transformers.js takes a pass of one token for a decoding step, and would skip the encoders.
  return { tokens, media: { digest: hash.digest(), end: Math.max(end, 2), inputs } };
}

async function readImage({ RawImage }: Library, blob: Blob): Promise<RawImage> {
  const surface = await paintImage(blob);
  const { width, height } = surface.canvas;
  return new RawImage(surface.getImageData(0, 0, width, height).data, width, height, 4).rgb();
}

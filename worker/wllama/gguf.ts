/**
 * What the bridge needs from a GGUF file's metadata, since wllama does not expose the vocabulary.
 *
 * Of several hundred thousand strings only a few are wanted, so they are decoded on demand.
 */
import { TabsideError } from '../errors.ts';

export interface SpecialToken {
  id: number;
  text: string;
  /** The engine leaves it out of the output unless told to keep it. */
  hidden: boolean;
}

export interface Header {
  chatTemplate: string | undefined;
  trainedContext: number | undefined;
  /** How many numbers attention keeps for each token. NaN if the header does not say plainly. */
  valuesPerToken: number;
  bosToken: string | undefined;
  eosToken: string | undefined;
  /** Tokens that the tokenizer finds in plain text, apart from runs of whitespace. */
  special: SpecialToken[];
}

/** A string is where its length is written. Only whole numbers that are not negative are read rightly. */
type Value = number | Value[];

/** How much of the file to try. The largest vocabularies take about 15 MB. */
const HEADER_SIZES = [4e6, 16e6, 128e6];
const VALUE_SIZES = [1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8];
const STRING = 8;
const ARRAY = 9;
const TOKEN_TYPES = { unknown: 2, control: 3, userDefined: 4 };

export function invalidModel(name: string, why: string): TabsideError {
  return new TabsideError('INVALID_MODEL', `${name} ${why}`, { details: { source: name } });
}

export async function readHeader(blob: Blob, name: string): Promise<Header> {
  if ((await blob.slice(0, 4).text()) !== 'GGUF') throw invalidModel(name, 'is not a GGUF file.');
  for (const size of HEADER_SIZES) {
    try {
      return describe(new Metadata(await blob.slice(0, size).arrayBuffer()), name);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
  throw invalidModel(name, 'is damaged or cut short: its header cannot be read.');
}

function describe(metadata: Metadata, name: string): Header {
  const { values } = metadata;
  const tokens = values.get('tokenizer.ggml.tokens');
  if (!Array.isArray(tokens)) {
    throw invalidModel(name, 'has no vocabulary. It may be a projector, an adapter or a later part of a split model.');
  }
  const types = (values.get('tokenizer.ggml.token_type') ?? []) as number[];
  const architecture = metadata.text(values.get('general.architecture'));
  const size = (key: string) => Number(values.get(`${architecture}.${key}`));
  const headSize = size('attention.key_length') || size('embedding_length') / size('attention.head_count');
  return {
    chatTemplate: metadata.text(values.get('tokenizer.chat_template')),
    trainedContext: size('context_length') || undefined,
    valuesPerToken: 2 * size('block_count') * size('attention.head_count_kv') * headSize,
    bosToken: metadata.text(tokens[Number(values.get('tokenizer.ggml.bos_token_id'))]),
    eosToken: metadata.text(tokens[Number(values.get('tokenizer.ggml.eos_token_id'))]),
    special: types.flatMap((type, id) => {
      const hidden = type === TOKEN_TYPES.control || type === TOKEN_TYPES.unknown;
      const text = hidden || type === TOKEN_TYPES.userDefined ? metadata.text(tokens[id]) : undefined;
      return text && /[^\s▁]/.test(text) ? [{ id, text, hidden }] : [];
    }),
  };
}

/** Throws a RangeError if the bytes end first or make no sense. */
class Metadata {
  readonly values = new Map<string | undefined, Value>();
  readonly #view: DataView;
  /** Past the magic, the version and the count of tensors. */
  #at = 16;

  constructor(buffer: ArrayBuffer) {
    this.#view = new DataView(buffer);
    for (let left = this.#integer(8); left > 0; left--) {
      this.values.set(this.text(this.#value(STRING)), this.#value(this.#integer(4)));
    }
  }

  text(at: Value | undefined): string | undefined {
    if (typeof at !== 'number') return undefined;
    return new TextDecoder().decode(new Uint8Array(this.#view.buffer, at + 8, this.#view.getUint32(at, true)));
  }

  #value(type: number): Value {
    if (type === ARRAY) {
      const itemType = this.#integer(4);
      const items = [];
      for (let left = this.#integer(8); left > 0; left--) items.push(this.#value(itemType));
      return items;
    }
    if (type === STRING) {
      const start = this.#at;
      this.#at = start + 8 + this.#integer(8);
      return start;
    }
    const size = VALUE_SIZES[type];
    if (!size) throw new RangeError(`No GGUF value has the type ${type}.`);
    return this.#integer(size);
  }

  #integer(size: number): number {
    let value = 0;
    for (let byte = size - 1; byte >= 0; byte--) value = value * 256 + this.#view.getUint8(this.#at + byte);
    this.#at += size;
    return value;
  }
}

/** What the bridge needs from a GGUF file's header. wllama itself does not expose the vocabulary. */
import { gguf } from '@huggingface/gguf';
import { TabsideError } from '../errors.ts';

const UNKNOWN = 2;
const CONTROL = 3;
const USER_DEFINED = 4;

export interface SpecialToken {
  id: number;
  text: string;
  /** The engine leaves it out of the output unless told to keep it. */
  hidden: boolean;
}

export interface Header {
  chatTemplate: string | undefined;
  trainedContext: number | undefined;
  bosToken: string | undefined;
  eosToken: string | undefined;
  /** Tokens that the tokenizer finds in plain text, apart from runs of whitespace. */
  special: SpecialToken[];
}

export function invalidModel(name: string, why: string, cause?: unknown): TabsideError {
  return new TabsideError('INVALID_MODEL', `${name} ${why}`, { cause, details: { source: name } });
}

export async function readHeader(blob: Blob, name: string): Promise<Header> {
  if ((await blob.slice(0, 4).text()) !== 'GGUF') throw invalidModel(name, 'is not a GGUF file.');
  // The library reads only URLs, in ranges.
  const readRange = async (_: unknown, init?: RequestInit) => {
    const [start = 0, end = 0] = (new Headers(init?.headers).get('range')?.match(/\d+/g) ?? []).map(Number);
    return new Response(blob.slice(start, end + 1));
  };
  const parsed = await gguf('https://file.invalid/', { fetch: readRange }).catch((cause: unknown) => {
    throw invalidModel(name, 'is damaged or cut short: its header cannot be read.', cause);
  });
  if (parsed.tensorInfos.some(({ offset }) => parsed.tensorDataOffset + offset >= blob.size)) {
    throw invalidModel(name, `is cut short at ${blob.size} bytes.`);
  }
  const metadata = parsed.metadata as Record<string, unknown>;
  const tokens = metadata['tokenizer.ggml.tokens'] as string[] | undefined;
  if (!tokens) throw invalidModel(name, 'has no vocabulary. It may be a projector, an adapter or a later part of a split model.');
  const types = (metadata['tokenizer.ggml.token_type'] ?? []) as number[];
  const context = metadata[`${metadata['general.architecture']}.context_length`];
  return {
    chatTemplate: metadata['tokenizer.chat_template'] as string | undefined,
    trainedContext: Number(context) || undefined,
    bosToken: tokens[Number(metadata['tokenizer.ggml.bos_token_id'])],
    eosToken: tokens[Number(metadata['tokenizer.ggml.eos_token_id'])],
    special: tokens.flatMap((text, id) => {
      const hidden = types[id] === CONTROL || types[id] === UNKNOWN;
      return (hidden || types[id] === USER_DEFINED) && /[^\s▁]/.test(text) ? [{ id, text, hidden }] : [];
    }),
  };
}

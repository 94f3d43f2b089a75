/** The bytes that each token stands for, which grammars, deltas and drafts all work in. */
import type { PreTrainedTokenizer } from '@huggingface/transformers';

export interface TokenizerFile {
  added_tokens?: { id: number; content: string; special: boolean }[];
  decoder?: unknown;
}

const encoder = new TextEncoder();
const NO_BYTES = new Uint8Array();

/** Byte-level BPE spells printable Latin-1 bytes as themselves and the rest, in order, from U+0100. */
const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => !isPrintable(byte));

export class Vocabulary {
  readonly #tokenizer: PreTrainedTokenizer;
  readonly #isByteLevel: boolean;
  readonly #added: Map<number, { content: string; special: boolean }>;
  readonly #bytes = new Map<number, Uint8Array>();
  #ordinary: Map<string, number> | undefined;
  #spellings: string[] | undefined;

  constructor(tokenizer: PreTrainedTokenizer, file: TokenizerFile) {
    this.#tokenizer = tokenizer;
    this.#isByteLevel = JSON.stringify(file.decoder ?? null).includes('"ByteLevel"');
    this.#added = new Map(file.added_tokens?.map((token) => [token.id, token]));
  }

  /** Special tokens, and added ones that the template gives a meaning, such as `<tool_call>`. */
  controlTokens(template: string): string[] {
    return [...this.#added.values()]
      .filter(({ content, special }) => special || (content.trim().length > 2 && template.includes(content)))
      .map(({ content }) => content);
  }

  /** Empty for a special token that `keep` does not name, and for padding past the end of the vocabulary. */
  bytes(id: number, keep: readonly string[] = []): Uint8Array {
    const added = this.#added.get(id);
    if (added)
      return added.special && !keep.includes(added.content)
        ? NO_BYTES
        : encoder.encode(added.content.replaceAll('▁', ' '));
    const bytes = this.#bytes.get(id) ?? this.#unspell(this.#spelling(id));
    this.#bytes.set(id, bytes);
    return bytes;
  }

  encode(prompt: string): number[] {
    return this.#tokenizer.encode(prompt, { add_special_tokens: false });
  }

  /** Tokens whose bytes are exactly those of `text`, for the middle of a reply. */
  continuation(text: string, keep: readonly string[] = []): number[] {
    const ids = text ? this.encode(text) : [];
    const wanted = key(encoder.encode(text));
    if (ids.map((id) => key(this.bytes(id, keep))).join('') === wanted) return ids;
    // The tokenizer added a space, normalised the text or saw a control token in it.
    return this.#longestFirst(wanted);
  }

  #longestFirst(wanted: string): number[] {
    this.#ordinary ??= new Map(
      [...this.#tokenizer.get_vocab()]
        .filter(([, id]) => !this.#added.has(id))
        .sort(([, a], [, b]) => a - b) // Byte tokens come first, so a real token for the same byte wins.
        .map(([spelling, id]) => [key(this.#unspell(spelling)), id]),
    );
    const ids = [];
    for (let start = 0, end = 0; start < wanted.length; start = end) {
      end = Math.min(wanted.length, start + 32);
      while (end > start && !this.#ordinary.has(wanted.slice(start, end))) end--;
      // A byte that has no token is left out: the model does not read it, though the reply has it.
      if (end === start) end++;
      else ids.push(this.#ordinary.get(wanted.slice(start, end)) as number);
    }
    return ids;
  }

  #spelling(id: number): string {
    if (!this.#spellings) {
      this.#spellings = [];
      for (const [spelling, index] of this.#tokenizer.get_vocab()) this.#spellings[index] = spelling;
    }
    return this.#spellings[id] ?? '';
  }

  #unspell(spelling: string): Uint8Array {
    if (this.#isByteLevel)
      return Uint8Array.from(spelling, (letter) => UNPRINTABLE[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0));
    const byte = /^<0x([0-9A-F]{2})>$/.exec(spelling)?.[1];
    return byte ? Uint8Array.of(Number.parseInt(byte, 16)) : encoder.encode(spelling.replaceAll('▁', ' '));
  }
}

function key(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes);
}

/**
 * GBNF matching, a byte at a time.
 *
 * Grammars are compiled against the 256 bytes, never against a model's vocabulary: that takes
 * milliseconds instead of seconds, needs no tokenizer, and a token is checked by trying its bytes.
 */
import type * as XGrammar from '@mlc-ai/web-xgrammar';
import { TabsideError } from '../errors.ts';
import { vendorFile } from '../vendor.ts';
import { importLibrary } from './library.ts';

/** Stands for the end of the text among the bytes that may come next. */
export const END = 256;
const CACHED_GRAMMARS = 16;
const encoder = new TextEncoder();

/** A position in a grammar. Call `dispose` when done with it. */
export class Matcher {
  readonly #inner: XGrammar.GrammarMatcher;

  constructor(inner: XGrammar.GrammarMatcher) {
    this.#inner = inner;
  }

  /** Moves past `text` if the grammar allows all of it, and otherwise stays put. */
  accept(text: string | ArrayLike<number>): boolean {
    const bytes = typeof text === 'string' ? encoder.encode(text) : text;
    for (let index = 0; index < bytes.length; index++) {
      if (this.#inner.acceptToken(bytes[index] as number)) continue;
      this.undo(index);
      return false;
    }
    return true;
  }

  undo(byteCount: number): void {
    if (byteCount) this.#inner.rollBack(byteCount);
  }

  /** The bytes that may come next, in rising order, with `END` last if the text may end here. */
  async next(): Promise<number[]> {
    const mask = await this.#inner.getNextTokenBitmask();
    const allowed = [];
    for (let byte = 0; byte <= END; byte++) if (((mask[byte >> 5] as number) >>> (byte & 31)) & 1) allowed.push(byte);
    return allowed;
  }

  dispose(): void {
    this.#inner.dispose();
  }
}

/** Compiles grammars and keeps the latest. xgrammar is fetched when first needed. */
export class Grammars {
  readonly #url: string;
  readonly #compiled = new Map<string, XGrammar.CompiledGrammar>();
  #loaded: { library: typeof XGrammar; compiler: XGrammar.GrammarCompiler } | undefined;

  constructor(vendorUrl: string) {
    this.#url = vendorFile(vendorUrl, '@mlc-ai/web-xgrammar', 'lib/index.js');
  }

  /** A matcher at the start of `gbnf`. Calls must not overlap. */
  async start(gbnf: string): Promise<Matcher> {
    this.#loaded ??= await this.#load();
    const { library, compiler } = this.#loaded;
    const compiled =
      this.#compiled.get(gbnf) ??
      (await compiler.compileGrammar(gbnf).catch((cause: unknown) => {
        throw new TabsideError('ENGINE_ERROR', 'The grammar could not be compiled; the console has the reason.', {
          cause,
        });
      }));
    // A Map keeps insertion order, so the first entry is the one unused for longest.
    this.#compiled.delete(gbnf);
    this.#compiled.set(gbnf, compiled);
    for (const [source, oldest] of this.#compiled) {
      if (this.#compiled.size <= CACHED_GRAMMARS) break;
      oldest.dispose();
      this.#compiled.delete(source);
    }
    return new Matcher(await library.GrammarMatcher.createGrammarMatcher(compiled));
  }

  async #load() {
    // The package is a UMD script: imported as a module, it sets a global.
    await importLibrary(this.#url);
    const library = (globalThis as unknown as { xgrammar: typeof XGrammar }).xgrammar;
    const bytes = Array.from({ length: END }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
    const tokens = await library.TokenizerInfo.createTokenizerInfo(
      [...bytes, '</s>'],
      'byte_fallback',
      false,
      END + 1,
      END,
    );
    return { library, compiler: await library.GrammarCompiler.createGrammarCompiler(tokens, false) };
  }
}

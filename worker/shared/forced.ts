/**
 * Text that a grammar leaves no choice about, so that a bridge can append it instead of sampling it.
 *
 *     const matcher = await grammars.start(gbnf);
 *     const { text, complete } = await takeForced(matcher); // emit `text`, and stop if `complete`
 *     matcher.accept(sampledText); // then ask again
 */
import { END, type Matcher } from './xgrammar.ts';

export interface Forced {
  text: string;
  /** Nothing may follow `text`: the reply is whole without another step of the model. */
  complete: boolean;
}

/** A grammar may force text without end; the caller's limits apply between pieces. */
const MAX_BYTES = 4096;
const LETTER = /[A-Za-z\x80-\xff]/;
const DIGIT = /\d/;
const SPACE = /\s/;
/** A minus sign is left out: it starts a number, which reads well after any punctuation. */
const PUNCTUATION = /[!-,./:-@[-`{-~]/;

/** Moves `matcher` past the text that is forced from here on, as far as a token would naturally end. */
export async function takeForced(matcher: Matcher): Promise<Forced> {
  const bytes: number[] = [];
  let next = await matcher.next();
  while (next.length === 1 && next[0] !== END && bytes.length < MAX_BYTES) {
    matcher.accept(next);
    bytes.push(next[0] as number);
    next = await matcher.next();
  }
  const startsInsideCharacter = ((bytes[0] ?? 0) & 0xc0) === 0x80;
  // A streaming decoder holds back an unfinished character.
  const whole = startsInsideCharacter
    ? ''
    : new TextDecoder('utf-8', { ignoreBOM: true }).decode(Uint8Array.from(bytes), { stream: true });
  const complete = !startsInsideCharacter && next.length === 1 && next[0] === END;
  const text = complete ? whole : toTokenBoundary(whole, String.fromCharCode(...next));
  matcher.undo(bytes.length - new TextEncoder().encode(text).length);
  return { text, complete };
}

/**
 * Drops the end of `text` if a tokenizer might join it to one of the `next` bytes. A model that is
 * stopped in the middle of a token is somewhere that it has never been, and writes badly from there.
 */
export function toTokenBoundary(text: string, next: string): string {
  const opensString = text.endsWith('"') && (LETTER.test(next) || DIGIT.test(next));
  if (opensString) return text;
  if (text.endsWith(' ') || (SPACE.test(text.slice(-1)) && SPACE.test(next))) return text.trimEnd();
  const last = text.slice(-1);
  if (/[_-]/.test(last) && LETTER.test(next)) return dropRun(text, /[_-]/);
  if (/[A-Za-z\x80-\uffff]/.test(last)) return LETTER.test(next) ? dropRun(text, /[A-Za-z\x80-\uffff]/, /[ _-]/) : text;
  if (DIGIT.test(last)) return DIGIT.test(next) ? dropRun(text, DIGIT) : text;
  return PUNCTUATION.test(last) && PUNCTUATION.test(next) ? dropRun(text, PUNCTUATION) : text;
}

/** Drops the last run of `kind`, with the one character before it that its token would include. */
function dropRun(text: string, kind: RegExp, lead = / /): string {
  let end = text.length;
  while (kind.test(text.charAt(end - 1))) end--;
  return text.slice(0, lead.test(text.charAt(end - 1)) ? end - 1 : end);
}

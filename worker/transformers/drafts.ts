/**
 * Guesses how a reply goes on, from text that the model has already seen.
 *
 * A guess changes no output: it is read in the same pass as the last real token, and saves a pass for each of its
 * tokens that the model then chooses anyway. A wrong token costs about a quarter of a pass, so guesses are cautious.
 */

/** Free text must repeat this many characters before it is taken to be a quotation. */
const MIN_REPEAT = 16;
const MAX_REPEAT = 64;
const MAX_PHRASES = 4;
const MAX_PHRASE_WORDS = 6;
const WORD = /[\p{L}\p{N}]/u;
/** Punctuation ends a phrase unless it is inside a word, as in an address or a number. */
const PHRASE = /^(?:[^\n"<>()[\]{}|.,;:!?]|[.,:](?=[\p{L}\p{N}/]))*/u;

/** The words that followed the last time that `text` ended as it does now. Longer repeats earn longer guesses. */
export function guessRepeat(text: string): string {
  const at = text.lastIndexOf(text.slice(-MIN_REPEAT), text.length - MIN_REPEAT - 1);
  if (text.length <= MIN_REPEAT || at < 0) return '';
  const end = at + MIN_REPEAT;
  let length = MIN_REPEAT;
  while (length < MAX_REPEAT && text[end - length - 1] === text[text.length - length - 1]) length++;
  // The last word may be cut short, and a control token ends the message that is being quoted.
  return text.slice(end, end + length / 2).replace(/<[|｜/].*|(?<=\S)\s+\S*$/s, '');
}

/**
 * The rest of the value that a structured reply has begun, for each of the prompt's last few phrases that start that
 * way. An empty string means that the value looks finished.
 */
export function* guessValues(prompt: string, reply: string): Generator<string> {
  const value = reply.slice(reply.lastIndexOf('"') + 1).replace(/^[:,[](.*[^-\d.])?/s, '');
  if (!WORD.test(value)) return;
  let found = 0;
  for (let at = prompt.lastIndexOf(value); at > 0 && found < MAX_PHRASES; at = prompt.lastIndexOf(value, at - 1)) {
    if (WORD.test(prompt.charAt(at - 1))) continue;
    found++;
    const phrase = PHRASE.exec(prompt.slice(at + value.length, at + value.length + 200))?.[0] ?? '';
    const [restOfWord = '', ...words] = phrase.trimEnd().split(' ');
    // A name or a number goes on while its words start with capitals or digits. Prose goes on to the punctuation.
    const end = / \p{Ll}/u.test(value) ? -1 : words.findIndex((word) => !/^[\p{Lu}\p{N}]/u.test(word));
    yield [restOfWord, ...words.slice(0, end < 0 ? MAX_PHRASE_WORDS : end)].join(' ');
  }
}

/** Keys repeat from one item to the next, but say nothing about the values that follow them. */
export function endsNearKey(reply: string): boolean {
  return /["{]/.test(reply.slice(-MIN_REPEAT));
}

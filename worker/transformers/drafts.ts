/**
 * Guesses how a reply goes on, from text that the model has already seen.
 *
 * A guess changes no output: it is read in the same pass as the last real token, and saves a pass for each of its
 * tokens that the model then chooses anyway. A wrong token costs about a quarter of a pass, so guesses are cautious.
 */

/** Free text must repeat this many characters before it is taken to be a quotation. */
const MIN_REPEAT = 16;
const MAX_REPEAT = 64;
const MAX_PHRASE_WORDS = 6;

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
 * The rest of the value that a structured reply has begun, if the prompt has a phrase that starts that way.
 * An empty string means that the value looks finished; undefined, that the prompt is no guide.
 */
export function guessValue(prompt: string, reply: string): string | undefined {
  const value = reply.slice(reply.lastIndexOf('"') + 1).replace(/^[\s:[]+|^.*,(?=\S)/, '');
  if (!/[\p{L}\p{N}]/u.test(value)) return undefined;
  let at = prompt.lastIndexOf(value);
  while (at > 0 && /[\p{L}\p{N}]/u.test(prompt.charAt(at - 1))) at = prompt.lastIndexOf(value, at - 1);
  if (at < 0) return undefined;
  // Punctuation ends a phrase unless it is inside a word, as in an address or a number.
  const phrase = /^(?:[^\n"<>()[\]{}|.,;:!?]|[.,:](?=[\p{L}\p{N}/]))*/u.exec(
    prompt.slice(at + value.length, at + value.length + 200),
  );
  const [restOfWord = '', ...words] = (phrase?.[0] ?? '').trimEnd().split(' ');
  // A name or a number goes on while its words start with capitals or digits. Prose goes on to the punctuation.
  const isProse = / \p{Ll}/u.test(value);
  const end = isProse ? -1 : words.findIndex((word) => !/^[\p{Lu}\p{N}]/u.test(word));
  return [restOfWord, ...words.slice(0, end < 0 ? MAX_PHRASE_WORDS : end)].join(' ');
}

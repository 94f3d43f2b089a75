/** Converts a request to WebLLM's form, undoing what WebLLM would do to its text and its seed. */
import type { ChatMessage, Request, Sampling } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import { paintImage } from '../shared/paint-image.ts';
import type { WebLlmMessage, WebLlmPart, WebLlmRequest } from './types.ts';

const SAMPLING_NAMES = {
  temperature: 'temperature',
  topP: 'top_p',
  repetitionPenalty: 'repetition_penalty',
  presencePenalty: 'presence_penalty',
  frequencyPenalty: 'frequency_penalty',
} as const;

export const SAMPLING = [...Object.keys(SAMPLING_NAMES), 'seed'] as (keyof Sampling)[];

/** WebLLM deletes this from a message, so it is broken up as a control token is. */
export const PLACEHOLDER = '{function_string}';

/** `<think>`, `\n\n`, `</think>`, `\n\n`: WebLLM counts them towards `max_tokens`. */
export const EMPTY_THINKING = '<think>\n\n</think>\n\n';
const EMPTY_THINKING_TOKENS = 4;

export function toOptions({ sampling, grammar, maxTokens, reasoning }: Request): Omit<WebLlmRequest, 'messages'> {
  const options: Omit<WebLlmRequest, 'messages'> = { stream: true, stream_options: { include_usage: true } };
  for (const [ours, theirs] of Object.entries(SAMPLING_NAMES)) {
    const value = sampling[ours as keyof Sampling];
    if (value !== undefined) options[theirs] = value;
  }
  if (sampling.seed !== undefined) options.seed = spreadSeed(sampling.seed);
  if (grammar !== undefined) options.response_format = { type: 'grammar', grammar };
  if (maxTokens !== undefined) options.max_tokens = maxTokens + (reasoning === false ? EMPTY_THINKING_TOKENS : 0);
  if (reasoning === false) options.extra_body = { enable_thinking: false };
  return options;
}

/** WebLLM's generator takes 1 to 2^31 - 2, and its first draw is nearly 0 for every small seed. */
function spreadSeed(seed: number): number {
  const mixed = Math.imul(seed ^ (seed >>> 16) ^ 0x5bd1e995, 0x9e3779b1) >>> 0;
  return (mixed % (2 ** 31 - 2)) + 1;
}

/** WebLLM fills its templates with `String.replace`, which reads `$$`, `$&`, `` $` `` and `$'` as patterns. */
const escapeDollars = (text: string) => text.replace(/\$(?=[$&`'])/g, '$$$$');

/** With `literalTurns`, only the system message goes through `String.replace`. */
export async function toMessage(message: ChatMessage, literalTurns: boolean): Promise<WebLlmMessage> {
  const { role, content } = message;
  if (role === 'tool') throw new TabsideError('FEATURE_UNSUPPORTED', 'WebLLM takes tool results as user text.');
  const quote = literalTurns && role !== 'system' ? (text: string) => text : escapeDollars;
  if (typeof content === 'string') return { role, content: quote(content) };

  const text = quote(content.map((part) => (part.type === 'text' ? part.text : '')).join(''));
  const media = content.filter((part) => part.type !== 'text');
  // A text-only model refuses a list, even of one text part.
  if (!media.length) return { role: 'user', content: text };
  // WebLLM would move the images ahead of the text without a word.
  if (content.slice(0, media.length).some((part) => part.type !== 'image')) {
    throw new TabsideError('FEATURE_UNSUPPORTED', 'WebLLM takes images only ahead of the text of their message.');
  }
  const images: WebLlmPart[] = [];
  for (const part of media) images.push({ type: 'image_url', image_url: { url: await toDataUrl(part.blob) } });
  return { role: 'user', content: text ? [...images, { type: 'text', text }] : images };
}

/** WebLLM drops the alpha channel, which would turn a drawing on a transparent ground black. */
async function toDataUrl(image: Blob): Promise<string> {
  const painted = await (await paintImage(image)).canvas.convertToBlob();
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(painted);
  });
}

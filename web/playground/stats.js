import { $, h } from './dom.js';

/** `waitedMs` is the time that the run spent waiting for approval. */
export function showStats({ lastRun, messages }, waitedMs) {
  const { firstTokenMs, durationMs, usage = {} } = lastRun ?? {};
  // Tool rounds write tokens that come before the first one shown, so their rate is taken over the whole run.
  const usedTools = messages.at(-2)?.role === 'assistant' || messages.at(-1)?.toolCalls?.length;
  const [tokens, ms] = usedTools
    ? [usage.outputTokens, durationMs - waitedMs]
    : [usage.outputTokens - 1, durationMs - firstTokenMs];
  const stats = {
    'First token': firstTokenMs != null && `${(firstTokenMs / 1000).toFixed(2)} s`,
    [usedTools ? 'Overall speed' : 'Speed']:
      firstTokenMs != null && tokens > 0 && ms > 0 && `${((tokens / ms) * 1000).toFixed(1)} tokens/s`,
    'Cached tokens': usage.cachedInputTokens != null && `${usage.cachedInputTokens} of ${usage.inputTokens}`,
  };
  const cell = ([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value || '–'));
  $('stats').replaceChildren(...Object.entries(stats).map(cell));
}

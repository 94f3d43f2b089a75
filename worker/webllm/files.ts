/** Where a WebLLM model's files are, and what it means when WebLLM, which fetches them itself, fails. */
import type * as WebLlm from '@mlc-ai/web-llm';
import { messageOf, TabsideError } from '../errors.ts';
import { deleteCachedModel } from '../shared/store-models.ts';

const TEXT_MODEL: WebLlm.ModelType.LLM = 0;

/** A folder holds the model's library as `model.wasm`, and its other files under `resolve/main/`. */
export function findRecord(source: string, catalogue: WebLlm.ModelRecord[]): WebLlm.ModelRecord {
  const named = (id = '') => catalogue.find(({ model_id }) => model_id.toLowerCase() === id.toLowerCase());
  if (/^https?:/.test(source)) {
    const model = filesUrl(source);
    // Only the catalogue says that a model sees, or needs a smaller window, so a copy under the same name inherits that.
    const { model_type = TEXT_MODEL, overrides = {} } = named(model.split('/').at(-4)) ?? {};
    return { model, model_id: source, model_lib: new URL('../../model.wasm', model).href, model_type, overrides };
  }
  const record = named(source);
  if (!record) throw new TabsideError('INVALID_MODEL', `WebLLM's catalogue has no model "${source}".`);
  return record;
}

/** Where WebLLM looks for a model's files. */
export function filesUrl(model: string): string {
  const folder = model.replace(/\/?$/, '/');
  return new URL(/\/resolve\/.+\//.test(folder) ? folder : `${folder}resolve/main/`).href;
}

export async function explainFailure(cause: unknown, record: WebLlm.ModelRecord): Promise<unknown> {
  const files = filesUrl(record.model);
  if (/QuotaExceededError/.test(String(cause))) {
    const message = `There is no room for ${record.model_id}, and WebLLM cannot run a model uncached. Delete cached models.`;
    return new TabsideError('STORAGE_FULL', message, { cause });
  }
  if (/Failed to (fetch|execute 'add')|NetworkError|Cannot fetch|Unable to fetch/.test(String(cause))) {
    const message = `A file of the model could not be fetched from ${files} or ${record.model_lib}.`;
    return new TabsideError('DOWNLOAD_FAILED', message, { cause });
  }
  const tokenizer = await caches.match(`${files}tokenizer.json`); // its parser only traps, as it does for many reasons
  const unreadable = /^(SyntaxError|CompileError)|exceeds shard size/.test(String(cause));
  if (!unreadable && !tokenizer?.headers.get('content-type')?.startsWith('text/html')) return cause;
  // WebLLM never revalidates, so half a file, or a fallback page that came with status 200, would stay for good.
  await deleteCachedModel(`${files}mlc-chat-config.json`);
  await deleteCachedModel(record.model_lib);
  const message = `A file of ${record.model_id} is cut short, or is not a WebLLM model's: ${messageOf(cause)}`;
  return new TabsideError('INVALID_MODEL', message, { cause });
}

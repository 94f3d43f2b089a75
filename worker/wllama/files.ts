/** Gets a GGUF model's bytes: one file or the parts of a split one, and its projector. */
import type { LoadSpec, Progress } from '../bridge.ts';
import { TabsideError } from '../errors.ts';
import type { Context } from '../peer.ts';
import { downloadAll, type RemoteFile, verify } from '../shared/download.ts';

/** What `LoadSpec.settings` may hold for this bridge. */
export interface Settings {
  /** The URL of a projector, for images or audio. */
  mmproj?: string;
  /** Used instead of the file's own template. */
  chatTemplate?: string;
  /** What a manifest says of each file, by URL. */
  files?: Record<string, Omit<RemoteFile, 'url'>>;
  /** The name that the cache lists the files under. */
  model?: string;
  /** The memory that earlier prompts may hold before the engine is started afresh. */
  maxSavedBytes?: number;
}

export interface ModelFiles {
  name: string;
  /** The first has the header. A projector is last. */
  blobs: [Blob, ...Blob[]];
  urls: string[];
}

const SPLIT = /-\d{5}-of-(\d{5})(\.gguf(?:[?#].*)?)$/i;
const MAX_PARTS = 512;

export async function getFiles(spec: LoadSpec, context: Context<Progress>): Promise<ModelFiles> {
  const { mmproj, files = {}, model }: Settings = spec.settings ?? {};
  const local = spec.object instanceof Blob ? spec.object : undefined;
  const name = local ? (local instanceof File ? local.name : 'The file') : String(spec.source);
  const parts = local ? [] : partUrls(name);
  if (spec.sha256 && parts.length > 1) {
    throw new TabsideError('INVALID_OPTION', `sha256 is the hash of one file, but ${name} has ${parts.length} parts.`);
  }
  if (local && spec.sha256) await verify(local, name, spec.sha256, context.signal);
  const remote: RemoteFile[] = parts.map((url) => ({
    url,
    ...files[url],
    ...(spec.sha256 && { sha256: spec.sha256 }),
  }));
  if (mmproj) remote.push({ url: mmproj, ...files[mmproj] });
  const blobs = [...(local ? [local] : []), ...(await downloadAll(remote, model ?? name, context))];
  // Slices have no names, so wllama keeps their order.
  return { name, blobs: blobs.map((blob) => blob.slice()) as ModelFiles['blobs'], urls: remote.map(({ url }) => url) };
}

/** Any part of a split model stands for all of them. */
function partUrls(url: string): string[] {
  const [, total, ending] = SPLIT.exec(url) ?? [];
  if (!Number(total)) return [url];
  if (Number(total) > MAX_PARTS) throw new TabsideError('LIMIT_EXCEEDED', `${url} has more than ${MAX_PARTS} parts.`);
  const part = (index: number) => `-${String(index + 1).padStart(5, '0')}-of-${total}${ending}`;
  return Array.from({ length: Number(total) }, (_, index) => url.replace(SPLIT, () => part(index)));
}

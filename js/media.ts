/** The page's side of media: the application's resolver, and audio that only a page can decode. */
import { TabsideError } from '../worker/errors.ts';
import type { Context } from '../worker/peer.ts';
import type { Scope } from './scope.ts';

/** AG-UI's image or audio part. An inline `value` is base64, with no `data:` prefix. */
export interface MediaPart {
  type: 'image' | 'audio';
  source: { type: 'data' | 'url' | 'file'; value: string; mimeType?: string; provider?: string };
}

export interface ResolvedMedia {
  blob: Blob;
  /** Called once, when the run ends in any way. */
  dispose?: () => unknown;
}

/** A kind is off unless it is given: `images: {}` turns images on with the default limits. */
export interface MediaOptions {
  resolve(part: MediaPart, context: { signal: AbortSignal }): ResolvedMedia | Promise<ResolvedMedia>;
  images?: { maxBytes?: number; maxPixels?: number; maxImages?: number };
  audio?: { maxBytes?: number; maxDurationSeconds?: number };
  maxTotalBytes?: number;
  inputLanguages?: readonly string[];
}

export function describeMedia(media: MediaOptions | undefined, scope: Scope): unknown {
  if (typeof media?.resolve !== 'function') return media;
  const resolve = async (part: MediaPart, { signal }: Context) => {
    const found = await media.resolve(part, { signal });
    const dispose = () => void (async () => found?.dispose?.())().catch(reportError);
    const blob = found?.blob;
    if (blob instanceof Blob)
      return { handle: scope.host.objects.put(blob, dispose), size: blob.size, type: blob.type };
    dispose();
    return null;
  };
  return { ...media, resolve: scope.lend(resolve) };
}

/** Turns any audio that this browser decodes into the mono 16-bit WAV that models take. */
export async function audioToWav(audio: Blob | BufferSource, { sampleRate = 16_000 } = {}): Promise<Blob> {
  if (!(Number.isInteger(sampleRate) && sampleRate >= 8000 && sampleRate <= 48_000)) {
    throw new TabsideError('INVALID_OPTION', "'sampleRate' must be an integer from 8000 to 48000.");
  }
  const decoded = await new OfflineAudioContext(1, 1, sampleRate)
    .decodeAudioData(await new Blob([audio]).arrayBuffer())
    .catch((cause) => {
      throw new TabsideError('INVALID_MEDIA', 'This browser cannot decode that audio.', { cause });
    });
  const mixer = new OfflineAudioContext(1, decoded.length, sampleRate);
  const source = new AudioBufferSourceNode(mixer, { buffer: decoded });
  source.connect(mixer.destination);
  source.start();
  const samples = (await mixer.startRendering()).getChannelData(0);
  const pcm = Int16Array.from(samples, (sample) => Math.round(Math.max(-1, Math.min(1, sample)) * 32767));
  const words = (...values: number[]) => Uint32Array.from(values);
  // PCM with one channel; the rate; bytes a second; two bytes a frame with 16 bits a sample.
  const format = words(16, 1 | (1 << 16), sampleRate, sampleRate * 2, 2 | (16 << 16));
  const size = pcm.byteLength;
  return new Blob(['RIFF', words(36 + size), 'WAVEfmt ', format, 'data', words(size), pcm], { type: 'audio/wav' });
}

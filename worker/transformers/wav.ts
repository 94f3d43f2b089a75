/** Reads a WAV file as mono samples. A worker has no `AudioContext` to do it. */
import { TabsideError } from '../errors.ts';

/** Python lets only 16-bit PCM through, and has checked the header. */
export function readWav(file: ArrayBuffer, wantedRate: number): Float32Array {
  const { 'fmt ': format, data } = chunks(file);
  if (!format || !data) throw new TabsideError('INVALID_MEDIA', 'Audio for this engine must be a WAV file.');
  const channels = format.getUint16(2, true);
  const rate = format.getUint32(4, true);
  const mono = new Float32Array(data.byteLength / 2 / channels).map((_, frame) => {
    let sum = 0;
    for (let channel = 0; channel < channels; channel++) sum += data.getInt16((frame * channels + channel) * 2, true);
    return sum / channels / 2 ** 15;
  });
  return rate === wantedRate ? mono : resample(mono, rate / wantedRate);
}

function chunks(file: ArrayBuffer): Record<string, DataView | undefined> {
  const tag = (at: number) => String.fromCharCode(...new Uint8Array(file.slice(at, at + 4)));
  const found: Record<string, DataView> = {};
  for (let at = 12; at + 8 <= file.byteLength && !(found.data && found['fmt ']); ) {
    // A recorder that streams leaves the size too large.
    const size = Math.min(new DataView(file).getUint32(at + 4, true), file.byteLength - at - 8);
    found[tag(at)] = new DataView(file, at + 8, size);
    at += 8 + size + (size % 2);
  }
  return found;
}

/** A Lanczos filter, widened when the rate falls so that high tones do not fold down into speech. */
function resample(samples: Float32Array, step: number): Float32Array {
  const LOBES = 4;
  const scale = Math.max(1, step);
  const sinc = (x: number) => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1);
  return new Float32Array(Math.ceil(samples.length / step)).map((_, index) => {
    const centre = index * step;
    let sum = 0;
    for (let at = Math.ceil(centre - LOBES * scale); at < centre + LOBES * scale; at++) {
      const distance = (at - centre) / scale;
      sum += (samples[at] ?? 0) * sinc(distance) * sinc(distance / LOBES);
    }
    return sum / scale;
  });
}

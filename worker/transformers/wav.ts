/** Reads a WAV file as mono samples. A worker has no `AudioContext` to do it. */
import { TabsideError } from '../errors.ts';

type Read = (view: DataView, at: number) => number;

const EXTENSIBLE = 0xfffe;
/** By format tag and bits per sample. */
const READERS: Record<string, Read> = {
  '1 8': (view, at) => view.getUint8(at) / 128 - 1,
  '1 16': (view, at) => view.getInt16(at, true) / 2 ** 15,
  '1 24': (view, at) => (view.getInt8(at + 2) * 2 ** 16 + view.getUint16(at, true)) / 2 ** 23,
  '1 32': (view, at) => view.getInt32(at, true) / 2 ** 31,
  '3 32': (view, at) => view.getFloat32(at, true),
  '3 64': (view, at) => view.getFloat64(at, true),
};

export function readWav(file: ArrayBuffer, wantedRate: number): Float32Array {
  const { 'fmt ': format, data } = chunks(file);
  if (!format || !data || format.byteLength < 16) throw invalid('Audio for this engine must be a WAV file.');
  const [tag, channels, rate, bits] = [
    format.getUint16(0, true),
    format.getUint16(2, true),
    format.getUint32(4, true),
    format.getUint16(14, true),
  ];
  const read = READERS[`${tag === EXTENSIBLE && format.byteLength >= 26 ? format.getUint16(24, true) : tag} ${bits}`];
  if (!read || !channels || rate < 4000) throw invalid('A WAV file must hold uncompressed samples, at 4 kHz or more.');
  const width = bits / 8;
  const mono = new Float32Array(data.byteLength / width / channels).map((_, frame) => {
    let sum = 0;
    for (let channel = 0; channel < channels; channel++) sum += read(data, (frame * channels + channel) * width);
    return sum / channels;
  });
  if (!mono.length) throw invalid('A WAV file holds no samples.');
  return rate === wantedRate ? mono : resample(mono, rate / wantedRate);
}

function chunks(file: ArrayBuffer): Record<string, DataView | undefined> {
  const tag = (at: number) => String.fromCharCode(...new Uint8Array(file.slice(at, at + 4)));
  const found: Record<string, DataView> = {};
  if (tag(0) !== 'RIFF' || tag(8) !== 'WAVE') return found;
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

function invalid(message: string): TabsideError {
  return new TabsideError('INVALID_MEDIA', message);
}

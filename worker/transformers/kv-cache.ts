/** The attention state that a model carries from one forward pass to the next. */
import type { DynamicCache, Tensor } from '@huggingface/transformers';
import type { Library, Runtime } from './runtime.ts';

const KEY_OR_VALUE = /^present\.\d+\.(key|value)$/;

export class KvCache {
  /** Recurrent and convolutional layers keep a summary of the past, which cannot be taken back. */
  readonly canTruncate: boolean;
  readonly #library: Library;
  readonly #device: GPUDevice | null;
  #tensors: DynamicCache;

  constructor({ library, device }: Runtime, outputNames: readonly string[]) {
    this.#library = library;
    this.#device = device;
    this.#tensors = new library.DynamicCache();
    this.canTruncate = outputNames.every((name) => !name.startsWith('present') || KEY_OR_VALUE.test(name));
  }

  get tensors(): DynamicCache {
    return this.#tensors;
  }

  /** Takes over the new state among a forward pass's outputs, and frees the old. */
  update(outputs: Record<string, Tensor>): void {
    const entries = Object.entries(outputs)
      .filter(([name]) => name.startsWith('present'))
      .map(([name, tensor]) => [name.replace(/^present\./, 'past_key_values.').replace(/^present/, 'past'), tensor]);
    this.#tensors.update(Object.fromEntries(entries));
  }

  async clear(): Promise<void> {
    await this.#tensors.dispose();
    this.#tensors = new this.#library.DynamicCache();
  }

  truncate(length: number): void {
    const entries = Object.entries(this.#tensors) as [string, Tensor][];
    const cut = entries.map(([name, tensor]) => [name, this.#cut(tensor, length)]);
    this.#tensors.update(Object.fromEntries(cut));
  }

  /** The shape ends in [position, feature], so each head's part is one run of memory. */
  #cut(tensor: Tensor, length: number): Tensor {
    const dims = tensor.dims.with(-2, length);
    const [positions, features] = tensor.dims.slice(-2) as [number, number];
    const [from, to] = [positions * features, length * features];
    const heads = tensor.size / from;
    if (tensor.location === 'gpu-buffer') return this.#cutOnGpu(tensor, dims, heads, from, to);
    const data = tensor.data as Float32Array;
    for (let head = 1; head < heads; head++) data.copyWithin(head * to, head * from, head * from + to);
    return new this.#library.Tensor(tensor.type, data.subarray(0, heads * to), dims);
  }

  #cutOnGpu({ ort_tensor: source, type }: Tensor, dims: number[], heads: number, from: number, to: number): Tensor {
    const device = this.#device as GPUDevice;
    const width = type === 'float16' ? 2 : 4;
    const buffer = device.createBuffer({ size: heads * to * width, usage: source.gpuBuffer.usage });
    const commands = device.createCommandEncoder();
    for (let head = 0; head < heads; head++) {
      commands.copyBufferToBuffer(source.gpuBuffer, head * from * width, buffer, head * to * width, to * width);
    }
    device.queue.submit([commands.finish()]);
    const { fromGpuBuffer } = source.constructor as unknown as {
      fromGpuBuffer(buffer: GPUBuffer, options: object): typeof source;
    };
    return new this.#library.Tensor(fromGpuBuffer(buffer, { dataType: type, dims, dispose: () => buffer.destroy() }));
  }
}

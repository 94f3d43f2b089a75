/** Points Transformers.js at this site. It gets the build of ONNX Runtime that tabside uses, the fastest on a CPU. */
import { env } from '@huggingface/transformers';

const build = `${location.origin}/onnxruntime/ort-wasm-simd-threaded`;
Object.assign(env, { allowLocalModels: false, remoteHost: location.origin, remotePathTemplate: '{model}/' });
Object.assign(env.backends.onnx.wasm, {
  numThreads: Number(new URLSearchParams(location.search).get('threads')),
  wasmPaths: { mjs: `${build}.mjs`, wasm: `${build}.wasm` },
});

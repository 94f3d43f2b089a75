import './onnx-env.js';
import { TransformersJSWorkerHandler } from '@browser-ai/transformers-js';

const handler = new TransformersJSWorkerHandler();
self.onmessage = (event) => handler.onmessage(event);

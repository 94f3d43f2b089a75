import { serveBridge } from '../serve-bridge.ts';
import { WebLlmBridge } from '../webllm/bridge.ts';

serveBridge(new WebLlmBridge());

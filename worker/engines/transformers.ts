import { serveBridge } from '../serve-bridge.ts';
import { TransformersBridge } from '../transformers/bridge.ts';

serveBridge(new TransformersBridge());

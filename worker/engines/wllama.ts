import { serveBridge } from '../serve-bridge.ts';
import { WllamaBridge } from '../wllama/bridge.ts';

serveBridge(new WllamaBridge());

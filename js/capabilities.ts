export { type Capabilities, detectCapabilities, type Gpu } from '../worker/shared/device.ts';

import { detectCapabilities } from '../shared/device.ts';

export const methods = { probe: detectCapabilities };

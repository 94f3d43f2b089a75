/** The engine API. Its rules are in py/tabside/_engine_api/; this side holds listeners, blobs and streams. */
import data from '../../py/tabside/_engine_api/presets.json';
import type { ModelPreset } from './types.ts';

export { createEngine } from './engine.ts';
export { createEngineModelClient, parseToolCalls, splitThinking } from './streams.ts';
export type * from './types.ts';

/** Returns its argument. The compiler checks that the preset is complete. */
export function definePreset<Preset extends ModelPreset>(preset: Preset): Preset {
  return preset;
}

export const smollm2_360m = data.smollm2_360m as ModelPreset;
export const qwen2_5_0_5b = data.qwen2_5_0_5b as ModelPreset;
export const qwen2_5_coder_1_5b = data.qwen2_5_coder_1_5b as ModelPreset;
export const qwen3_1_7b = data.qwen3_1_7b as ModelPreset;
export const deepseek_r1_qwen_1_5b = data.deepseek_r1_qwen_1_5b as ModelPreset;
export const gemma4_E2B = data.gemma4_E2B as ModelPreset;
export const gemma4_E4B = data.gemma4_E4B as ModelPreset;

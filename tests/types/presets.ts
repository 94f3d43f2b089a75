/** Compiled, never run: `definePreset` refuses an incomplete preset and keeps what a complete one adds. */
import { createEngine, definePreset, smollm2_360m } from '../../js/index.ts';

const labelled = definePreset({ ...smollm2_360m, label: 'Mine' });
export const label: string = labelled.label;
createEngine(definePreset({ ...smollm2_360m, dtype: 'fp32' }));

// @ts-expect-error It has no capabilities.
definePreset({ model: { modelId: 'org/name' }, dtype: 'q4', backend: 'auto' });

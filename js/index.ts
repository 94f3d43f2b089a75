export { TabsideError } from '../worker/errors.ts';
export * from './cache.ts';
export {
  type Capabilities,
  detectCapabilities,
  type Gpu,
  listModels,
  type ModelListing,
  type Verdict,
} from './capabilities.ts';
export * from './chat/index.ts';
export { type ComponentOptions, type ExposedComponent, exposeComponent } from './components.ts';
export * from './engine-api/index.ts';
export type { Generation } from './generation.ts';
export { type LoadOptions, type LoadProgress, loadLanguageModel, type ModelSource } from './load.ts';
export { audioToWav, type MediaOptions, type MediaPart, type ResolvedMedia } from './media.ts';
export type { LanguageModel, ModelInfo } from './model.ts';
export { configure, preload, type Settings } from './runtime.ts';
export type { Infer, JsonSchema, Schema, StandardSchema } from './schema.ts';
export { GenerationError } from './scope.ts';
export { defineTool, type Tool, type ToolContext, toolResult } from './tools.ts';
export * from './transports/index.ts';
export type * from './types.ts';

export { type CachedModel, deleteCachedModel, listCachedModels } from '../worker/shared/store-models.ts';

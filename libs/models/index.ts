export { ModelStore } from './model-store.ts';
export { ModelsApiModule, ModelsModule, ModelsWorkerModule } from './models.module.ts';

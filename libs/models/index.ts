export { ModelsApiModule, ModelsWorkerModule } from './models.module.ts';

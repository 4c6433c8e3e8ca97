export { QuotasApiModule, QuotasModule } from './quotas.module.ts';
export { Quotas } from './quotas.ts';
export { RunLoad } from './run-load.ts';

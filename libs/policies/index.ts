export { PoliciesApiModule, PoliciesWorkerModule } from './policies.module.ts';
export { type ToolFactSource, toolFactSources } from './tool-facts.ts';

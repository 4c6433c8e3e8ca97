export { Activity } from './activity.ts';
export { ActivityApiModule, ActivityModule, ActivityWorkerModule } from './activity.module.ts';
export type { NewEntry } from './entry.ts';
export { redact } from './redact.ts';

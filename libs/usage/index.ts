export { type Charge, MAX_CALL_MS, Meter, type Settle, type Use } from './meter.ts';
export { SpendingCaps } from './spending-caps.ts';
export { UsageApiModule, UsageModule, UsageWorkerModule } from './usage.module.ts';
export { type ScheduleNames, scheduleNames } from './usage-report.ts';

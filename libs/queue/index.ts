export { defineJob, type JobHandler, jobHandlers, type PayloadOf } from './job.ts';
export { JobQueue, queueOf, SHARED_QUEUE } from './job-queue.ts';
export { LiveBus, type LiveListener } from './live-bus.ts';
export { QueueModule, QueueWorkerModule } from './queue.module.ts';
export { type Sweep, sweeps } from './sweeps.ts';
export { Valkey } from './valkey.ts';

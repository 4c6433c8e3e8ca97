import { BullModule } from '@nestjs/bullmq';
import { type DynamicModule, Global, Module } from '@nestjs/common';
import { Probe } from '#db';
import { Settings } from '#platform';
import { JobDispatcher, processorFor } from './job-processor.ts';
import { JobQueue, queueOf, SHARED_QUEUE } from './job-queue.ts';
import { LiveBus } from './live-bus.ts';
import { SweepRunner } from './sweeps.ts';
import { Valkey } from './valkey.ts';

const JOBS_AT_ONCE = 64;

@Global()
@Module({ providers: [Valkey, JobQueue, LiveBus], exports: [Valkey, JobQueue, LiveBus] })
export class QueueModule {}

@Module({})
export class QueueWorkerModule {
  static for(workerId: string): DynamicModule {
    const queues = [SHARED_QUEUE, queueOf(workerId)];
    return {
      module: QueueWorkerModule,
      imports: [
        BullModule.forRootAsync({
          inject: [Settings],
          useFactory: (settings: Settings) => ({ connection: { url: settings.valkeyUrl } }),
        }),
        // It finds the processors. A queue named here would open an unused connection, which logs to the console.
        BullModule.registerQueue(),
      ],
      providers: [
        JobDispatcher,
        Probe,
        SweepRunner,
        ...queues.map((name) => processorFor(name, JOBS_AT_ONCE)),
      ],
    };
  }
}

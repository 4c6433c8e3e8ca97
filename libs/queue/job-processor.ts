import { OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import { Injectable, type OnModuleInit, type Type } from '@nestjs/common';
import type { Job } from 'bullmq';
import { Extensions, Log } from '#platform';
import { definedJobs, type JobHandler, jobHandlers } from './job.ts';
import { Valkey } from './valkey.ts';

@Injectable()
export class JobDispatcher implements OnModuleInit {
  private readonly handlers = new Map<string, JobHandler>();

  constructor(private readonly extensions: Extensions) {}

  onModuleInit(): void {
    for (const handler of this.extensions.of(jobHandlers)) {
      if (this.handlers.has(handler.job.name))
        throw new Error(`The job ${handler.job.name} has two handlers.`);
      this.handlers.set(handler.job.name, handler);
    }
    const unhandled = definedJobs.find((job) => !this.handlers.has(job.name));
    if (unhandled) throw new Error(`The job ${unhandled.name} has no handler.`);
  }

  async dispatch(job: Job): Promise<void> {
    const handler = this.handlers.get(job.name);
    if (!handler) throw new Error(`The job ${job.name} is unknown to this version.`);
    await handler.handle(handler.job.payload.parse(job.data));
  }
}

/** A class per queue, because a worker's own queue is named only once the worker knows its id. */
export function processorFor(queueName: string, concurrency: number): Type<WorkerHost> {
  @Processor(queueName, { concurrency, autorun: false })
  class JobProcessor extends WorkerHost {
    constructor(
      private readonly dispatcher: JobDispatcher,
      private readonly valkey: Valkey,
      private readonly log: Log,
    ) {
      super();
    }

    onApplicationBootstrap(): void {
      this.log.background(`the ${queueName} queue`, this.worker.run());
    }

    /** BullMQ waits for its jobs to be marked as done, which takes for ever while Valkey is away. */
    onApplicationShutdown(): Promise<void> {
      return this.worker.close(this.valkey.client.status !== 'ready');
    }

    process(job: Job): Promise<void> {
      return this.dispatcher.dispatch(job);
    }

    @OnWorkerEvent('failed')
    failed(job: Job | undefined, error: Error): void {
      this.log.error('a job failed', { job: job?.name, error });
    }

    @OnWorkerEvent('error')
    errored(error: Error): void {
      this.log.warn('a queue is not reachable', { queue: queueName, error });
    }
  }
  return JobProcessor;
}

import { Injectable } from '@nestjs/common';
import { type JobsOptions, Queue } from 'bullmq';
import { Log } from '#platform';
import type { JobDefinition } from './job.ts';
import { Valkey } from './valkey.ts';

export const SHARED_QUEUE = 'shared';

/** Each worker also has a queue of its own, for the bots that it holds. */
export function queueOf(workerId: string): string {
  return `worker-${workerId}`;
}

const DEFAULTS: JobsOptions = { removeOnComplete: true, removeOnFail: { age: 7 * 24 * 3600, count: 1000 } };

@Injectable()
export class JobQueue {
  private readonly queues = new Map<string, Queue>();

  constructor(
    private readonly valkey: Valkey,
    private readonly log: Log,
  ) {}

  /**
   * Call it after the work is committed to Postgres. It never fails and is not awaited: a sweep must
   * find the same work there, as it would after Valkey was wiped.
   */
  add<Payload>(
    job: JobDefinition<Payload>,
    payload: Payload,
    { workerId, ...options }: JobsOptions & { workerId?: string | undefined } = {},
  ): void {
    const queue = this.queue(workerId ? queueOf(workerId) : SHARED_QUEUE);
    this.log.background(
      `queueing ${job.name}`,
      queue.add(job.name, payload, { ...DEFAULTS, ...job.options, ...options }),
    );
  }

  queue(name: string): Queue {
    let queue = this.queues.get(name);
    if (!queue) {
      queue = new Queue(name, { connection: this.valkey.client, skipVersionCheck: true });
      // The shared connection logs its own errors.
      queue.on('error', () => {});
      this.queues.set(name, queue);
    }
    return queue;
  }
}

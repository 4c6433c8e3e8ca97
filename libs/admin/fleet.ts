import type { Job, Queue } from 'bullmq';
import {
  type AdminWorker,
  type FailedJob,
  type Queues,
  type QueueState,
  WorkerState,
} from '#contracts/admin';
import { Id } from '#contracts/common';
import { SystemDb } from '#db';
import { notFound } from '#errors';
import { type MetricCollector, metricCollectors, metrics } from '#metrics';
import { Extends } from '#platform';
import { JobQueue, queueOf, SHARED_QUEUE } from '#queue';
import { RunLoad } from '#quotas';

const SHOWN_JOBS = 200;

/** The workers and their queues. */
@Extends(metricCollectors)
export class Fleet implements MetricCollector {
  constructor(
    private readonly db: SystemDb,
    private readonly jobs: JobQueue,
    private readonly load: RunLoad,
  ) {}

  /** One that has been down for a day is taken to be gone for good. */
  workers(): Promise<AdminWorker[]> {
    return this.db.installation.$queryRaw<AdminWorker[]>`
      SELECT id, host, url, free_megabytes AS "freeMegabytes", held_bots AS "heldBots", waiting_runs AS "waitingRuns",
        CASE WHEN alive_until <= now() THEN 'down'
          WHEN draining OR drain_requested THEN CASE WHEN held_bots = 0 THEN 'drained' ELSE 'draining' END
          WHEN is_full THEN 'full' ELSE 'ready' END AS state
      FROM workers WHERE alive_until > now() - interval '1 day' ORDER BY alive_until <= now(), host, id`;
  }

  async setDraining(id: string, drainRequested: boolean): Promise<void> {
    const { count } = await this.db.installation.worker.updateMany({
      where: { id },
      data: { drainRequested },
    });
    if (count === 0) throw notFound('worker');
  }

  async queues(): Promise<Queues> {
    const [runs, queues] = await Promise.all([this.load.read(), this.allQueues()]);
    return { runs, items: await Promise.all(queues.map(stateOf)) };
  }

  async failedJobs(): Promise<FailedJob[]> {
    const lists = await Promise.all(
      (await this.allQueues()).map((queue) => queue.getFailed(0, SHOWN_JOBS - 1)),
    );
    return lists
      .flat()
      .map(toFailedJob)
      .sort((a, b) => b.failedAt.localeCompare(a.failedAt))
      .slice(0, SHOWN_JOBS);
  }

  /** Handlers re-read Postgres and never repeat a side effect, so any job may run again. */
  async retry(id: string): Promise<void> {
    await (await this.findFailed(id)).retry('failed');
  }

  async discard(id: string): Promise<void> {
    await (await this.findFailed(id)).remove();
  }

  async collect(): Promise<void> {
    const [runs, workers] = await Promise.all([this.load.read(), this.workers()]);
    metrics.runsWaiting.set(runs.waiting);
    metrics.runsRunning.set(runs.running);
    metrics.runsOverQuota.set(runs.overQuota);
    for (const state of WorkerState.options) {
      metrics.workers.set({ state }, workers.filter((worker) => worker.state === state).length);
    }
    // Last, so that the figures from Postgres stand while Valkey is away.
    const failed = await Promise.all((await this.allQueues()).map((queue) => queue.getFailedCount()));
    metrics.failedJobs.set(failed.reduce((sum, count) => sum + count, 0));
  }

  private async allQueues(): Promise<Queue[]> {
    const live = (await this.workers()).filter(({ state }) => state !== 'down');
    return [SHARED_QUEUE, ...live.map(({ id }) => queueOf(id))].map((name) => this.jobs.queue(name));
  }

  private async findFailed(id: string): Promise<Job> {
    const queue = (await this.allQueues()).find(({ name }) => id.startsWith(`${name}.`));
    const jobId = id.slice(id.indexOf('.') + 1);
    const job = (await queue?.getJobState(jobId)) === 'failed' ? await queue?.getJob(jobId) : undefined;
    if (!job) throw notFound('failed job');
    return job;
  }
}

async function stateOf(queue: Queue): Promise<QueueState> {
  const { waiting = 0, active = 0, delayed = 0, failed = 0 } = await queue.getJobCounts();
  return { name: queue.name, waiting, active, delayed, failed };
}

function toFailedJob(job: Job<{ workspaceId?: unknown } | null>): FailedJob {
  return {
    id: `${job.queueName}.${job.id}`,
    name: job.name,
    workspaceId: Id.safeParse(job.data?.workspaceId).data ?? null,
    reason: job.failedReason?.slice(0, 200) ?? '',
    attempts: job.attemptsMade,
    failedAt: new Date(job.finishedOn ?? job.timestamp).toISOString(),
  };
}

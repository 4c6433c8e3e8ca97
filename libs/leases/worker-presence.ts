import { hostname } from 'node:os';
import {
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
  type OnModuleInit,
} from '@nestjs/common';
import { SystemDb } from '#db';
import { unavailable } from '#errors';
import { type ReadinessCheck, readinessChecks } from '#metrics';
import { Extends, extensionPoint, Extensions, Log } from '#platform';
import { InternalServer } from './internal-server.ts';
import { LeaseStore } from './lease-store.ts';
import { Leases } from './leases.ts';
import { WorkerIdentity } from './worker-identity.ts';

/** Ends one kind of work on a worker that is stopping. Leases are renewed until every step is done. */
export interface ShutdownStep {
  finishWork(): Promise<void>;
}

export const shutdownSteps = extensionPoint<ShutdownStep>();

/** Tells placement how busy this worker is. */
export interface WorkerLoad {
  load(): { waitingRuns: number; isFull: boolean; freeMegabytes: number };
}

export const workerLoads = extensionPoint<WorkerLoad>();

const BEATS_PER_LEASE = 10;

/** Keeps this worker's row and its leases alive, and takes it out of service in order. */
@Extends(readinessChecks)
export class WorkerPresence
  implements OnModuleInit, OnApplicationBootstrap, BeforeApplicationShutdown, ReadinessCheck
{
  private stopping = false;
  private drainRequested = false;
  private url = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: SystemDb,
    private readonly worker: WorkerIdentity,
    private readonly store: LeaseStore,
    private readonly leases: Leases,
    private readonly server: InternalServer,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  /** It takes on no further work, and gives each bot up once its runs are done. */
  get draining(): boolean {
    return this.stopping || this.drainRequested;
  }

  requireReady(): void {
    if (this.draining)
      throw unavailable('not_ready', 'This worker is draining.', 'Resume it, or start another.');
  }

  async onModuleInit(): Promise<void> {
    await this.store.releaseAll();
    await this.db.installation.worker.updateMany({
      where: { id: this.worker.id },
      data: { drainRequested: false },
    });
  }

  async onApplicationBootstrap(): Promise<void> {
    this.url = await this.server.listen();
    await this.beat();
    const everyMs = (this.store.seconds * 1000) / BEATS_PER_LEASE;
    this.timer = setInterval(() => this.log.background('the heartbeat', this.beat()), everyMs);
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    this.log.background('the heartbeat', this.beat());
    await Promise.allSettled(this.extensions.of(shutdownSteps).map((step) => step.finishWork()));
    this.server.close();
    await this.leases.released();
    clearInterval(this.timer);
    await this.record(0).catch((error: unknown) => this.log.warn('could not sign off', { error }));
  }

  private async beat(): Promise<void> {
    await Promise.all([this.leases.renew(), this.record(this.store.seconds)]);
  }

  private async record(aliveSeconds: number): Promise<void> {
    const {
      waitingRuns = 0,
      isFull = false,
      freeMegabytes = 0,
    } = this.extensions.of(workerLoads)[0]?.load() ?? {};
    const [row] = await this.db.installation.$queryRaw<[{ drainRequested: boolean }]>`
      INSERT INTO workers (id, url, alive_until, draining, free_megabytes, held_bots, host, waiting_runs, is_full)
      VALUES (${this.worker.id}::uuid, ${this.url}, now() + make_interval(secs => ${aliveSeconds}),
        ${this.stopping}, ${freeMegabytes}, ${this.leases.count}, ${hostname()}, ${waitingRuns}, ${isFull})
      ON CONFLICT (id) DO UPDATE SET url = excluded.url, alive_until = excluded.alive_until,
        draining = excluded.draining, free_megabytes = excluded.free_megabytes, held_bots = excluded.held_bots,
        host = excluded.host, waiting_runs = excluded.waiting_runs, is_full = excluded.is_full
      RETURNING drain_requested AS "drainRequested"`;
    this.drainRequested = row.drainRequested;
  }
}

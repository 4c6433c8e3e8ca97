import { SystemDb } from '#db';
import { Leases, WorkerIdentity, WorkerPresence } from '#leases';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { AgentPool } from './agent-pool.ts';
import { RunDispatcher } from './run-dispatcher.ts';

/** Another worker's heartbeat is slow to show that it has filled up, so it is not sent everything at once. */
const BOTS_PER_WORKER = 4;

/** Gives back runs that wait for room here, once another worker has some or this one drains. */
@Extends(sweeps)
export class OverflowSweep implements Sweep {
  readonly everyMs = 1000;

  constructor(
    private readonly db: SystemDb,
    private readonly worker: WorkerIdentity,
    private readonly presence: WorkerPresence,
    private readonly leases: Leases,
    private readonly pool: AgentPool,
    private readonly dispatcher: RunDispatcher,
  ) {}

  async sweep(): Promise<void> {
    if (this.presence.draining) return this.dispatcher.giveBackWaiting();
    if (!this.pool.isOverflowing) return;
    const roomy = await this.db.installation.worker.count({
      where: {
        id: { not: this.worker.id },
        aliveUntil: { gt: new Date() },
        draining: false,
        drainRequested: false,
        isFull: false,
      },
    });
    // A bot moves as a whole, so one that is also at work here has to stay.
    const movable = [...Map.groupBy(this.dispatcher.waiting(), (run) => run.bot)].filter(
      ([bot, runs]) => this.leases.usersOf(bot) === runs.length,
    );
    for (const run of movable.slice(0, roomy * BOTS_PER_WORKER).flatMap(([, runs]) => runs)) run.giveBack();
  }
}

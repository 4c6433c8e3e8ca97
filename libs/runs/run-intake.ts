import { RunQueue, runBot } from '#conversations';
import { SystemDb, TenantDb } from '#db';
import { RoostError } from '#errors';
import { type BotRef, Leases, WorkerPresence } from '#leases';
import { Extends, Log } from '#platform';
import { type JobHandler, jobHandlers, type Sweep, sweeps } from '#queue';
import { nextSteps, type OpenRun } from './next-steps.ts';
import { RunDispatcher } from './run-dispatcher.ts';

/** The quick way that work reaches a bot. */
@Extends(jobHandlers)
export class RunBotHandler implements JobHandler<BotRef> {
  readonly job = runBot;

  constructor(
    private readonly dispatcher: RunDispatcher,
    private readonly leases: Leases,
    private readonly presence: WorkerPresence,
    private readonly db: TenantDb,
    private readonly queue: RunQueue,
  ) {}

  async handle(bot: BotRef): Promise<void> {
    if (this.presence.draining && !this.leases.find(bot.botId)) return;
    try {
      await this.dispatcher.attend(bot);
    } catch (error) {
      if (!(error instanceof RoostError) || !['held_elsewhere', 'not_found'].includes(error.code))
        throw error;
      if (error.code === 'held_elsewhere')
        (await this.db.run(bot.workspaceId, (tx) => this.queue.prepareJob(tx, bot)))();
    }
  }
}

type FoundRun = OpenRun & BotRef & { leased: boolean };

/** The sure way: it finds open runs whose job was lost, or whose worker died. */
@Extends(sweeps)
export class OpenRunSweep implements Sweep {
  readonly everyMs = 2000;

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly leases: Leases,
    private readonly dispatcher: RunDispatcher,
    private readonly queue: RunQueue,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    const open = await this.system.across(
      'open runs',
      (tx) => tx.$queryRaw<FoundRun[]>`
        SELECT r.id, r.workspace_id AS "workspaceId", r.bot_id AS "botId", r.conversation_id AS "conversationId",
          r.seq, r.status, r.stop_requested AS "stopRequested", coalesce(l.expires_at > now(), false) AS leased
        FROM runs r LEFT JOIN bot_leases l ON l.bot_id = r.bot_id
        WHERE r.finished_at IS NULL AND r.created_at < now() - interval '1 second'`,
    );
    for (const [botId, runs] of Map.groupBy(open, (run) => run.botId)) {
      const { workspaceId, leased } = runs[0] as FoundRun;
      const bot = { workspaceId, botId };
      if (!leased) (await this.db.run(workspaceId, (tx) => this.queue.prepareJob(tx, bot)))();
      else if (this.leases.find(botId) && this.needsAttention(runs)) {
        this.log.background('attending to a bot', this.dispatcher.attend(bot), { botId });
      }
    }
  }

  private needsAttention(runs: OpenRun[]): boolean {
    const { start, stop, withdraw, orphaned } = nextSteps(runs, (id) => this.dispatcher.isActive(id));
    return [start, stop, withdraw, orphaned].some((step) => step.length > 0);
  }
}

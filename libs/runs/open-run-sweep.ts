import { RunQueue } from '#conversations';
import { Prisma, SystemDb, TenantDb } from '#db';
import { type BotRef, type HeldBot, Leases } from '#leases';
import { Extends, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { Quotas } from '#quotas';
import { type RunObserver, runObservers } from './hooks.ts';
import { nextSteps, type OpenRun } from './next-steps.ts';
import { RunDispatcher } from './run-dispatcher.ts';

type FoundRun = OpenRun & BotRef & { leased: boolean; slots: number; isNew: boolean };

/** The sure way that work reaches a bot: it finds open runs whose job was lost, whose worker died, or whose turn has come. */
@Extends(sweeps)
@Extends(runObservers)
export class OpenRunSweep implements Sweep, RunObserver {
  readonly everyMs = 2000;
  readonly onlyIf = 'SELECT FROM runs WHERE finished_at IS NULL';
  /** Workspaces with runs that wait for their quota. */
  private readonly crowded = new Set<string>();

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly leases: Leases,
    private readonly dispatcher: RunDispatcher,
    private readonly queue: RunQueue,
    private readonly quotas: Quotas,
    private readonly log: Log,
  ) {}

  sweep(): Promise<void> {
    this.crowded.clear();
    return this.attendTo(Prisma.sql`true`);
  }

  async ended({ workspaceId }: HeldBot): Promise<void> {
    if (this.crowded.has(workspaceId)) await this.attendTo(Prisma.sql`r.workspace_id = ${workspaceId}::uuid`);
  }

  private async attendTo(condition: Prisma.Sql): Promise<void> {
    const open = await this.system.across(
      'open runs',
      (tx) => tx.$queryRaw<FoundRun[]>`
        SELECT r.id, r.workspace_id AS "workspaceId", r.bot_id AS "botId", r.conversation_id AS "conversationId",
          r.seq, r.status, r.stop_requested OR bot_bar(r.bot_id) IS NOT NULL AS "stopRequested",
          coalesce(l.expires_at > now(), false) AS leased, r.created_at > now() - interval '1 second' AS "isNew",
          quota_of(r.workspace_id, 'concurrentRuns', ${this.quotas.defaults.concurrentRuns}::integer) AS slots
        FROM runs r LEFT JOIN bot_leases l ON l.bot_id = r.bot_id
        WHERE r.finished_at IS NULL AND ${condition} ORDER BY r.status, r.id`,
    );
    for (const runs of Map.groupBy(open, (run) => run.workspaceId).values())
      await this.attendToWorkspace(runs);
  }

  /** Bots come in the order of their oldest queued run. Those that would find no slot are left asleep. */
  private async attendToWorkspace(open: FoundRun[]): Promise<void> {
    let free = (open[0]?.slots ?? 0) - open.filter((run) => run.status === 'running').length;
    for (const [botId, runs] of Map.groupBy(open, (run) => run.botId)) {
      const { workspaceId, leased } = runs[0] as FoundRun;
      const bot = { workspaceId, botId };
      const { start, stop, withdraw, orphaned } = nextSteps(runs, (id) => this.dispatcher.isActive(id));
      const mayStart = start.length > 0 && free-- > 0;
      if (start.length > 0 && !mayStart) this.crowded.add(workspaceId);
      // A new run's own job is most likely on its way.
      const isDue = [...(mayStart ? start : []), ...stop, ...withdraw, ...orphaned].some((run) => !run.isNew);
      if (!isDue) continue;
      if (!leased) (await this.db.run(workspaceId, (tx) => this.queue.prepareJob(tx, bot)))();
      else if (this.leases.find(botId))
        this.log.background('attending to a bot', this.dispatcher.attend(bot), { botId });
    }
  }
}

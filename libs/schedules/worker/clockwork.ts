import pLimit from 'p-limit';
import { Prisma, SystemDb, TenantDb, type Tx } from '#db';
import { Clock, Extends, Log } from '#platform';
import { type JobHandler, jobHandlers, type PayloadOf, type Sweep, sweeps } from '#queue';
import { Alarms, HORIZON_MS, scheduleDue } from '../alarms.ts';
import { type Dispatch, Firings, NOTHING } from '../firings.ts';
import { haltCode, haltOf } from '../halts.ts';
import { isTimed, ruleOf, type ScheduleRef, type ScheduleRow, tryLock } from '../schedule-row.ts';
import { nextTime } from '../timing/timing.ts';
import { MailWatch } from '../triggers/mail-watch.ts';

const BATCH = 5000;
/** A crowd of schedules at 8:00 must leave database connections for leases and people's messages. */
const FIRED_AT_ONCE = 4;
const RESTARTED_AT_ONCE = 200;

type Due = PayloadOf<typeof scheduleDue>;

/** Fires one due time. Of all the jobs that may come for it, only the one that moves `next_at` on does anything. */
@Extends(jobHandlers)
export class DueHandler implements JobHandler<Due> {
  readonly job = scheduleDue;
  private readonly inTurn = pLimit(FIRED_AT_ONCE);

  constructor(
    private readonly db: TenantDb,
    private readonly firings: Firings,
    private readonly mail: MailWatch,
    private readonly alarms: Alarms,
    private readonly clock: Clock,
  ) {}

  async handle(due: Due): Promise<void> {
    const afterwards = await this.inTurn(() => this.db.run(due.workspaceId, (tx) => this.fire(tx, due)));
    await afterwards();
  }

  private async fire(tx: Tx, { id, dueAt }: Due): Promise<Dispatch | (() => Promise<void>)> {
    const due = await tryLock(tx, id);
    if (due?.nextAt?.getTime() !== dueAt) return NOTHING;
    const row = await tx.schedule.update({ where: { id }, data: this.movedOn(due, dueAt) });
    const [rule, halt] = [ruleOf(row), await haltOf(tx, row.botId)];
    if (rule.kind === 'mail') {
      return async () => {
        if (!halt) await this.mail.check(row, rule.connectionId);
        this.alarms.set(row);
      };
    }
    if (halt) return this.firings.noteSkipped(tx, row, halt).then(() => NOTHING);
    await this.firings.addUnlessWaiting(tx, row, 'time');
    return this.firings.startNext(tx, row);
  }

  /** It counts from now, so times that were missed during downtime fire once between them. */
  private movedOn(
    row: ScheduleRow,
    dueAt: number,
  ): Partial<Pick<ScheduleRow, 'nextAt' | 'state' | 'remaining'>> {
    const [rule, now] = [ruleOf(row), new Date(Math.max(dueAt, this.clock.now().getTime()))];
    if (!isTimed(rule)) return { nextAt: this.mail.nextCheck(row, now) };
    const remaining = row.remaining && row.remaining - 1;
    const nextAt = remaining === 0 ? undefined : nextTime(rule, row.timeZone, now);
    return nextAt ? { nextAt, remaining } : { nextAt: null, remaining, state: 'done' };
  }
}

/** Gives a job to whatever is about to be due, and restarts lines that stand still. Idle, it is two empty index reads. */
@Extends(sweeps)
export class ScheduleSweep implements Sweep {
  readonly everyMs = HORIZON_MS / 2;
  readonly onlyIf = `SELECT FROM schedules WHERE next_at <= now() + interval '${HORIZON_MS} milliseconds'
    UNION ALL SELECT FROM firings WHERE state = 'pending'`;

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly alarms: Alarms,
    private readonly firings: Firings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    const { due, stalled } = await this.system.across('schedules', async (tx) => ({
      due: await tx.schedule.findMany({
        where: { nextAt: { lte: new Date(this.clock.now().getTime() + HORIZON_MS) } },
        select: { id: true, workspaceId: true, nextAt: true },
        orderBy: { nextAt: 'asc' },
        take: BATCH,
      }),
      stalled: await tx.$queryRaw<ScheduleRef[]>`
        SELECT DISTINCT s.id, s.workspace_id AS "workspaceId" FROM firings f JOIN schedules s ON s.id = f.schedule_id
        WHERE f.state = 'pending' AND (s.state <> 'paused' OR f.cause = 'manual')
          AND NOT EXISTS (SELECT FROM firings WHERE schedule_id = s.id AND state = 'running')
          AND ${haltCode(Prisma.sql`s.bot_id`)} IS NULL
        LIMIT ${RESTARTED_AT_ONCE}`,
    }));
    for (const schedule of due) this.alarms.set(schedule);
    for (const schedule of stalled) {
      await this.restart(schedule).catch((error: unknown) =>
        this.log.error('a schedule was not restarted', { scheduleId: schedule.id, error }),
      );
    }
  }

  private async restart({ workspaceId, id }: ScheduleRef): Promise<void> {
    const dispatch = await this.db.run(workspaceId, async (tx) => {
      const row = await tryLock(tx, id);
      return row ? this.firings.startNext(tx, row) : NOTHING;
    });
    dispatch();
  }
}

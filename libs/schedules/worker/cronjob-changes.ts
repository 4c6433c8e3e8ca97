import { type LateExecutor, lateExecutors, type LateResult, quoted, subjectOf } from '#approvals';
import type { Approval, Tx } from '#db';
import { RoostError } from '#errors';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { Alarms } from '../alarms.ts';
import type { Dispatch } from '../firings.ts';
import { ScheduleEditor } from '../schedule-editor.ts';
import { ScheduleNotices } from '../schedule-notices.ts';
import { lock, type ScheduleRow } from '../schedule-row.ts';
import type { Plan } from './cronjob-plan.ts';

interface Done {
  row: ScheduleRow;
  /** Such as `paused`. */
  verb: string;
  remark?: string;
  dispatch?: Dispatch;
}

/** Carries out what a bot asked for, at once or when a late yes comes. */
@Extends(lateExecutors)
export class CronjobChanges implements LateExecutor {
  readonly kind = 'schedule';

  constructor(
    private readonly editor: ScheduleEditor,
    private readonly notices: ScheduleNotices,
    private readonly alarms: Alarms,
  ) {}

  /** The owner hears of any change that they did not allow. `askedIn` names the run or the client. */
  async make(
    bot: HeldBot,
    plan: Plan,
    { approvalId, askedIn }: { approvalId?: string; askedIn?: string },
  ): Promise<{ row: ScheduleRow; message: string }> {
    const {
      row,
      verb,
      remark = '',
      dispatch,
    } = await bot.fenced(async (tx) => {
      const done = await this.apply(tx, bot, plan);
      if (approvalId) await tx.approval.update({ where: { id: approvalId }, data: { outcome: 'succeeded' } });
      else {
        const title = `Your bot ${done.verb} the schedule “${done.row.name}”`;
        const advice = 'If nobody asked for that, look at its schedules.';
        await this.notices.tell(tx, done.row, `${done.verb}:${askedIn}`, title, advice);
      }
      return done;
    });
    dispatch?.();
    this.alarms.set(row);
    return { row, message: `The bot ${verb} the schedule “${row.name}”. ${remark}`.trim() };
  }

  async execute(bot: HeldBot, approval: Approval): Promise<LateResult> {
    const done = {
      outcome: 'succeeded',
      report: 'The owner allowed it, and it is done. Do not repeat it.',
    } as const;
    // A worker that died just after the change has left it to this one.
    if (approval.outcome === 'succeeded') return done;
    try {
      const plan = JSON.parse(subjectOf(approval, 'schedule')?.plan ?? '') as Plan;
      await this.make(bot, plan, { approvalId: approval.id });
      return done;
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      return { outcome: 'failed', report: `The owner allowed it, but it failed: ${quoted(error.message)}` };
    }
  }

  private async apply(tx: Tx, bot: HeldBot, { action, scheduleId, change, here }: Plan): Promise<Done> {
    if (action === 'create') {
      const draft = { ...change, prompt: change.prompt ?? '' };
      return { row: await this.editor.create(tx, bot, draft, { ...here, madeByBot: true }), verb: 'made' };
    }
    // Removing takes its locks in an order of its own.
    const own =
      action === 'remove' && (await tx.schedule.findFirst({ where: { id: scheduleId, madeByBot: true } }));
    if (own)
      return {
        row: { ...own, nextAt: null },
        verb: 'removed',
        dispatch: await this.editor.remove(tx, own.id),
      };

    const row = await lock(tx, scheduleId);
    if (action === 'run') return { row, verb: 'ran', dispatch: (await this.editor.runNow(tx, row)).dispatch };
    if (action === 'resume') return { row: await this.editor.resume(tx, row), verb: 'resumed' };
    if (action === 'update') return { row: await this.editor.change(tx, row, change, here), verb: 'changed' };
    const remark = action === 'remove' ? 'Only its owner can remove it.' : undefined;
    // The owner did not choose to pass over the mail that comes meanwhile.
    return { row: await this.editor.pause(tx, row, { keepMail: true }), verb: 'paused', remark };
  }
}

import { firstRunOf } from '#approvals';
import { Prisma, storableJson, storableText, type Tx } from '#db';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { AgentPool, type EndedRun, type RunObserver, runObservers } from '#runs';
import { type Dispatch, Firings } from '../firings.ts';
import { ScheduleEditor } from '../schedule-editor.ts';
import { ScheduleNotices } from '../schedule-notices.ts';
import { SCHEDULED, type ScheduleRow, toProblem, tryLock } from '../schedule-row.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { ResultPost } from './result-post.ts';

const FAILURES_BEFORE_PAUSE = 3;
const SUMMARY_LENGTH = 200;

/** In the transaction that ends a scheduled run or its continuation: delivers it, and starts the next in line. */
@Extends(runObservers)
export class FollowUp implements RunObserver {
  private readonly afterCommit = new WeakMap<EndedRun, Dispatch[]>();

  constructor(
    private readonly firings: Firings,
    private readonly editor: ScheduleEditor,
    private readonly post: ResultPost,
    private readonly notices: ScheduleNotices,
    private readonly pool: AgentPool,
  ) {}

  async ending(tx: Tx, _: HeldBot, run: EndedRun): Promise<void> {
    const { conversationId } = run;
    const firing = await tx.firing.findUnique({
      where: { conversationId },
      select: { id: true, scheduleId: true },
    });
    if (!firing) return;
    if ((await firstRunOf(tx, run)).origin !== SCHEDULED) {
      // The owner has taken the conversation over, so it is listed and kept like their others.
      await tx.conversation.updateMany({
        where: { id: conversationId, source: SCHEDULED },
        data: { source: 'chat' },
      });
      return;
    }
    const before = await tryLock(tx, firing.scheduleId);
    if (!before) return;

    const outcome = outcomeOf(run, before.quiet);
    const schedule = await this.keepScore(tx, before, outcome, run.origin === SCHEDULED);
    const result = { runId: run.id, text: reportOf(before, outcome), files: outcome.files };
    const posted =
      result.text || result.files.length > 0 ? await this.post.deliver(tx, schedule, result) : undefined;
    const reason = outcome.failure ?? posted?.refusal;
    await tx.firing.updateMany({
      where: { id: firing.id },
      data: {
        state: outcome.state,
        runId: run.id,
        summary: storableText(outcome.text.slice(0, SUMMARY_LENGTH)),
        reason: reason ? storableJson(toProblem(reason)) : Prisma.DbNull,
      },
    });
    // A late approval can end an earlier firing after a later one.
    const isLatest = firing.id > (before.resultId ?? '');
    if (isLatest && (outcome.state === 'delivered' || outcome.state === 'failed'))
      await tx.schedule.updateMany({ where: { id: schedule.id }, data: { resultId: firing.id } });
    this.afterCommit.set(run, [
      ...(posted ? [posted.dispatch] : []),
      await this.firings.startNext(tx, schedule),
    ]);
  }

  async ended(bot: HeldBot, run: EndedRun): Promise<void> {
    const dispatches = this.afterCommit.get(run);
    for (const dispatch of dispatches ?? []) dispatch();
    if (!dispatches && run.origin !== SCHEDULED) return;
    // No next message is coming, so staying awake would only hold memory.
    const agent = this.pool
      .list(bot.botId)
      .find(({ caller }) => caller.conversationId === run.conversationId);
    if (agent?.idleSince !== undefined) await this.pool.close(agent);
  }

  private async keepScore(
    tx: Tx,
    row: ScheduleRow,
    { state, failure, used }: Outcome,
    isFirstRun: boolean,
  ): Promise<ScheduleRow> {
    if (state === 'stopped') return row;
    const where = { id: row.id };
    if (!failure) {
      const needs = isFirstRun && used.length > 0 ? used : undefined;
      // A paused schedule keeps the reason for its pause until it is resumed.
      const mended = row.state !== 'paused' && { failures: 0, problem: Prisma.DbNull };
      return tx.schedule.update({ where, data: { needs, ...mended } });
    }
    const failed = await tx.schedule.update({
      where,
      data: { failures: row.failures + 1, problem: storableJson(toProblem(failure)) },
    });
    if (failed.failures < FAILURES_BEFORE_PAUSE || row.state !== 'active') return failed;
    const title = `“${row.name}” failed ${failed.failures} times in a row and is paused`;
    await this.notices.tell(tx, row, 'paused', title, 'Its history says why. Resume it when that is mended.');
    return this.editor.pause(tx, failed, { keepMail: true });
  }
}

/** Only the first failure of a streak is reported where the result would have gone. */
function reportOf({ name, failures }: ScheduleRow, { text, failure }: Outcome): string {
  if (!failure || failures > 0) return text;
  return `${text}\n\n“${name}” failed. ${failure.message} ${failure.fix}`.trim();
}

import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Run } from '#contracts/conversations';
import { ConversationFeed, loadRuns, type NewRun, RunQueue, type Submitted } from '#conversations';
import { type Approval, SystemDb, TenantDb, type Tx } from '#db';
import { RoostError } from '#errors';
import {
  type BotCallHandler,
  botCallHandlers,
  BotLink,
  defineBotCall,
  type HeldBot,
  Leases,
  type ShutdownStep,
  shutdownSteps,
  WorkerPresence,
} from '#leases';
import { Extends, Extensions, Log } from '#platform';
import { type JobHandler, jobHandlers, JobQueue, type PayloadOf, type Sweep, sweeps } from '#queue';
import { ApprovalDesk, whyRefused } from './approval-desk.ts';
import { Approvals, settleApproval } from './approvals.ts';
import { CONTINUATION } from './first-run.ts';
import { lateExecutors, type LateResult, quoted } from './hooks.ts';
import { isPaused } from './pause.ts';

const settleCall = defineBotCall('approval.settle', z.uuid(), z.null());
const DRAIN_MS = 10_000;

const CUT_OFF: LateResult = {
  outcome: 'unknown',
  report:
    'It was allowed, but Roost was interrupted while carrying it out: outcome unknown. Check before you repeat it, and tell the owner.',
};

/** Acts on a decision: wakes whoever still waits for it, or else executes it and has the bot carry on. */
@Injectable()
export class LateSettlement {
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    private readonly desk: ApprovalDesk,
    private readonly queue: RunQueue,
    private readonly feed: ConversationFeed,
    private readonly leases: Leases,
    private readonly presence: WorkerPresence,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  start(bot: HeldBot, approvalId: string): void {
    if (this.desk.nudge(approvalId) || this.running.has(approvalId) || this.presence.draining) return;
    const release = this.leases.retain(bot);
    const work = this.settle(bot, approvalId)
      .catch((error: unknown) => this.log.warn('an approval is not settled yet', { approvalId, error }))
      .finally(() => {
        this.running.delete(approvalId);
        release();
      });
    this.running.set(approvalId, work);
  }

  async idle(): Promise<void> {
    await Promise.all(this.running.values());
  }

  private async settle(bot: HeldBot, id: string): Promise<void> {
    const { isHeldUp, abandoned } = await bot.fenced(async (tx) => ({
      abandoned: await tx.approval.findFirst({
        where: { id, closedAt: null, takenFence: { lt: bot.fence } },
      }),
      isHeldUp: bot.bar ?? (await isPaused(tx, bot.botId)),
    }));
    const approval = abandoned ?? (isHeldUp ? undefined : await this.desk.take(bot, id));
    if (!approval) return;
    // Only a tool call has an effect that must not be repeated.
    const cutOff = abandoned?.kind === 'tool' && abandoned.status === 'allowed';
    const result = cutOff ? CUT_OFF : await this.execute(bot, approval);
    const { submitted, waited } = await bot.fencedPatiently(async (tx) => {
      const closed = await this.desk.close(tx, id, result?.outcome ?? null);
      if (!closed || !result) return {};
      return {
        submitted: await this.carryOn(tx, approval, result),
        waited: await settleRow(tx, approval, result),
      };
    });
    if (waited?.finishedAt) this.feed.publish(waited.conversationId, { type: 'run.finished', run: waited });
    submitted?.dispatch();
  }

  private async execute(bot: HeldBot, approval: Approval): Promise<LateResult | undefined> {
    const executor = this.extensions.of(lateExecutors).find(({ kind }) => kind === approval.kind);
    if (!executor) return undefined;
    if (approval.status !== 'allowed')
      return { outcome: null, report: `It was not done. ${whyRefused(approval)}` };
    return executor.execute(bot, approval).catch((error: unknown) => {
      this.log.error('an approved request failed', { approvalId: approval.id, error });
      return CUT_OFF;
    });
  }

  private async carryOn(tx: Tx, approval: Approval, { report }: LateResult): Promise<Submitted | undefined> {
    const { conversationId, status, note } = approval;
    if (!conversationId || !(await tx.conversation.count({ where: { id: conversationId } })))
      return undefined;
    const message: NewRun = {
      conversationId,
      origin: CONTINUATION,
      originRef: approval.firstRunId ?? undefined,
      authorName: 'Roost',
      text: `About the request ${quoted(approval.title)}: ${report}`,
    };
    // A bare no is not worth a model call: the bot reads it before its next reply.
    if (status !== 'allowed' && !(status === 'denied' && note))
      return this.queue.record(tx, message, 'Noted.');
    return this.queue.submit(tx, message).catch((error: unknown) => {
      if (!(error instanceof RoostError)) throw error;
      return this.queue.record(tx, message, error.message);
    });
  }
}

/** Gives the call's row its last state, and returns the run that holds it. */
async function settleRow(
  tx: Tx,
  { rowId, runId, status }: Approval,
  { outcome }: LateResult,
): Promise<Run | undefined> {
  if (!rowId || !runId) return undefined;
  const unsent = status === 'denied' ? 'denied' : 'cancelled';
  const state = outcome && outcome !== 'not_run' ? outcome : unsent;
  await tx.$executeRaw`UPDATE run_parts SET body = body || jsonb_build_object('state', ${state}::text) WHERE id = ${rowId}::uuid`;
  return (await loadRuns(tx, { id: runId }))[0];
}

@Extends(botCallHandlers)
export class SettleHandler implements BotCallHandler<string, null> {
  readonly call = settleCall;

  constructor(private readonly settlement: LateSettlement) {}

  handle(bot: HeldBot, approvalId: string): Promise<null> {
    this.settlement.start(bot, approvalId);
    return Promise.resolve(null);
  }
}

type Unsettled = PayloadOf<typeof settleApproval>;

@Extends(jobHandlers)
export class SettleJob implements JobHandler<Unsettled> {
  readonly job = settleApproval;

  constructor(
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  async handle({ approvalId, ...bot }: Unsettled): Promise<void> {
    await this.link
      .call(bot, settleCall, approvalId)
      .catch((error: unknown) => this.log.warn('an approval is not settled yet', { approvalId, error }));
  }
}

/** Expires what nobody answered, and finds decisions whose job was lost or whose executor died. */
@Extends(sweeps)
export class ApprovalSweep implements Sweep {
  readonly everyMs = 2000;
  readonly onlyIf = `SELECT FROM approvals WHERE status = 'pending' AND expires_at <= now()
    UNION ALL SELECT FROM approvals WHERE status <> 'pending' AND closed_at IS NULL`;

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly approvals: Approvals,
    private readonly jobs: JobQueue,
  ) {}

  async sweep(): Promise<void> {
    const found = await this.system.across(
      'approvals',
      (tx) => tx.$queryRaw<(Unsettled & { overdue: boolean })[]>`
        (SELECT id AS "approvalId", workspace_id AS "workspaceId", bot_id AS "botId", true AS overdue
          FROM approvals WHERE status = 'pending' AND expires_at <= now() LIMIT 100)
        UNION ALL
        (SELECT id, workspace_id, bot_id, false FROM approvals a
          WHERE status <> 'pending' AND closed_at IS NULL
            AND NOT EXISTS (SELECT FROM bot_pauses WHERE bot_id = a.bot_id) AND bot_bar(bot_id) IS NULL
            AND NOT EXISTS (SELECT FROM bot_leases WHERE bot_id = a.bot_id AND fence = a.taken_fence AND expires_at > now())
          ORDER BY resolved_at DESC LIMIT 500)`,
    );
    for (const { overdue, ...approval } of found) {
      if (overdue) await this.db.run(approval.workspaceId, (tx) => this.approvals.expire(tx));
      this.jobs.add(settleApproval, approval, { jobId: `settle-${approval.approvalId}` });
    }
  }
}

@Extends(shutdownSteps)
export class SettlementDrain implements ShutdownStep {
  constructor(private readonly settlement: LateSettlement) {}

  finishWork(): Promise<void> {
    return Promise.race([this.settlement.idle(), delay(DRAIN_MS, undefined, { ref: false })]);
  }
}

import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { z } from 'zod';
import type { ApprovalOutcome } from '#contracts/approvals';
import { type Approval, Prisma, type Tx } from '#db';
import type { Caller } from '#helper';
import type { HeldBot } from '#leases';
import { Clock, Settings } from '#platform';
import { quoted } from './hooks.ts';
import { type ApprovalRequest, digestOf, RequestStore } from './request-store.ts';

export interface HoldOptions {
  /** Ends the hold early. The request stays open. */
  signal?: AbortSignal;
  holdMs?: number;
  /** The transcript's part to put the card in, in place of a new one. */
  partId?: string;
  onOpened?(approval: Approval): void;
}

const Hold = z.object({ ROOST_APPROVAL_HOLD_SECONDS: z.coerce.number().min(0).max(240).default(45) });

/** Where a sandbox's requests wait for their answer, on the worker that holds the bot. */
@Injectable()
export class ApprovalDesk {
  readonly holdMs: number;
  private readonly waiters = new Map<string, AbortController>();

  constructor(
    private readonly store: RequestStore,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.holdMs = settings.read(Hold).ROOST_APPROVAL_HOLD_SECONDS * 1000;
  }

  /**
   * Resolves with the decision, which is then the caller's alone to act on, or with undefined if there is
   * none yet: a late executor will get it. Follow an allowed tool call with `close`.
   */
  async ask(
    caller: Caller,
    request: ApprovalRequest,
    options: HoldOptions = {},
  ): Promise<Approval | undefined> {
    const { bot, run } = caller;
    const id = newId();
    const answered = new AbortController();
    this.waiters.set(id, answered);
    try {
      const approval = await bot.fenced((tx) => this.findOrCreate(tx, id, caller, request));
      if (approval.outcome === 'used') return approval;
      if (approval.id === id || approval.runId !== run?.info.id) {
        run?.show({ id: options.partId ?? newId(), type: 'approval', approvalId: approval.id });
      }
      options.onOpened?.(approval);
      // A repeat of an open request gets no second hold, and no second execution.
      if (approval.id !== id) return undefined;

      const gone = [bot.signal, run?.signal, options.signal].filter((signal) => signal !== undefined);
      const signal = AbortSignal.any([answered.signal, ...gone]);
      await delay(options.holdMs ?? this.holdMs, undefined, { signal }).catch(() => {});
      if (gone.some(({ aborted }) => aborted)) return undefined;
      return await this.takeInTime(bot, id);
    } finally {
      this.waiters.delete(id);
    }
  }

  /** Wakes whoever waits for this approval. False if nobody does. */
  nudge(approvalId: string): boolean {
    const waiter = this.waiters.get(approvalId);
    waiter?.abort();
    return waiter !== undefined;
  }

  /**
   * The one compare-and-set that picks who acts on a decision. Nobody takes it again during this lease, so it outlasts
   * a failure of Postgres, also one that leaves its own commit in doubt. `next` is part of the same transaction.
   */
  take(
    bot: HeldBot,
    id: string,
    next?: (tx: Tx, taken: Approval) => Promise<unknown>,
  ): Promise<Approval | undefined> {
    let inDoubt: Approval | undefined;
    return bot.fencedPatiently(async (tx) => {
      if (inDoubt && (await tx.approval.count({ where: { id, takenFence: bot.fence } }))) return inDoubt;
      [inDoubt] = await tx.approval.updateManyAndReturn({
        where: { id, status: { not: 'pending' }, takenFence: null, closedAt: null },
        data: { takenFence: bot.fence },
      });
      if (inDoubt) await next?.(tx, inDoubt);
      return inDoubt;
    });
  }

  /** False if it was closed already. A form's values are not kept. */
  async close(tx: Tx, id: string, outcome: ApprovalOutcome | null): Promise<boolean> {
    const data = { outcome, closedAt: this.clock.now(), answer: Prisma.DbNull };
    return (await tx.approval.updateMany({ where: { id, closedAt: null }, data })).count > 0;
  }

  private takeInTime(bot: HeldBot, id: string): Promise<Approval | undefined> {
    return this.take(bot, id, async (tx, { kind, status }) => {
      if (!(kind === 'tool' && status === 'allowed')) await this.close(tx, id, null);
    });
  }

  private async findOrCreate(
    tx: Tx,
    id: string,
    caller: Caller,
    request: ApprovalRequest,
  ): Promise<Approval> {
    const { botId } = caller.bot;
    // A bot's requests take turns, which keeps its limit exact and its repeats visible.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`approvals ${botId}`}, 0))`;
    const same = await tx.approval.findFirst({
      where: {
        botId,
        digest: digestOf(request),
        conversationId: caller.conversationId ?? null,
        clientId: caller.clientId ?? null,
        expiresAt: { gt: this.clock.now() },
        OR: [{ status: 'pending' }, { outcome: 'granted' }],
      },
    });
    if (!same) return this.store.create(tx, id, caller, request);
    return same.status === 'pending'
      ? same
      : tx.approval.update({ where: { id: same.id }, data: { outcome: 'used' } });
  }
}

/** What a bot is told in place of a result. It is no error, or Hermes would soon cut the connection off. */
export function stillPending({ run, conversationId }: Caller): string {
  run?.markWaiting();
  return conversationId
    ? 'Pending: this waits for the owner. Do not repeat it or work around it. Say what is waiting and end your turn. Roost will send you the outcome.'
    : "Pending: this waits for the owner in Roost's inbox, which will show its outcome.";
}

/** Why a request was not allowed, for the bot. */
export function whyRefused({ status, note }: Approval): string {
  if (status === 'expired') return 'Nobody answered before it expired.';
  if (status === 'void') return `The request is void. ${note}`;
  return `The owner denied it.${note ? ` Their reason: ${quoted(note)}` : ''} Do not try it another way.`;
}

import { Injectable } from '@nestjs/common';
import { ChatError } from '#chat-platforms';
import type { ErrorBody } from '#contracts/common';
import type { OutboxRow, Prisma, Tx } from '#db';
import { Log } from '#platform';
import { problemOf } from '../platforms.ts';
import { Trouble } from '../trouble.ts';
import type { HeldAccount } from './held-account.ts';
import { Shipment } from './shipment.ts';

const GIVE_UP_AFTER_MS = 24 * 3600_000;
const MAX_RETRY_SECONDS = 60;

const INTERRUPTED: ErrorBody = {
  code: 'chat_outcome_unknown',
  message: 'Roost was interrupted while sending this message, so it may or may not have arrived.',
  fix: 'Look in the chat before sending it again.',
};

type Head = Pick<OutboxRow, 'id' | 'state' | 'notBefore'> & { code: string | null };

/** Empties an account's outbox: each chat in order, and the chats in turn. */
@Injectable()
export class Courier {
  constructor(
    private readonly trouble: Trouble,
    private readonly log: Log,
  ) {}

  /** Sends the first message of each chat, and returns how long to wait before the next call. */
  async deliver(account: HeldAccount): Promise<number> {
    const heads = await account.fenced((tx) => headsOf(tx, account.id));
    // A rate limit can be the whole bot's, and outlasts a change of worker.
    for (const { code, notBefore } of heads)
      if (code === 'chat_rate_limited') account.slowDown((Number(notBefore) - Date.now()) / 1000);

    let soonest = Infinity;
    for (const head of heads) {
      const waitMs = Math.max(0, Math.max(Number(head.notBefore), account.quietUntil) - Date.now());
      soonest = Math.min(soonest, waitMs);
      if (waitMs === 0 && !account.signal.aborted) await this.attempt(account, head);
    }
    return soonest;
  }

  private async attempt(account: HeldAccount, { id, state }: Head): Promise<void> {
    const record = (problem: ErrorBody, data: Prisma.OutboxRowUpdateManyMutationInput): Promise<void> =>
      account.fenced(async (tx) => {
        const { count } = await tx.outboxRow.updateMany({ where: { id }, data: { ...data, problem } });
        if (count > 0 && data.finishedAt) await this.trouble.report(tx, account.row, 'undelivered', problem);
      });
    // Only this loop sends, so a send that it finds under way was cut short.
    if (state === 'sending') return record(INTERRUPTED, { state: 'unknown', finishedAt: new Date() });
    const shipment = await account.fenced((tx) => Shipment.load(tx, account, id));
    try {
      await shipment?.send();
    } catch (error) {
      if (!(error instanceof ChatError) || !shipment) throw error;
      this.log.info('a chat message was not confirmed', { accountId: account.id, id, code: error.code });
      await record(problemOf(error), afterFailure(shipment.row, error));
    }
  }
}

function headsOf(tx: Tx, accountId: string): Promise<Head[]> {
  return tx.$queryRaw<Head[]>`
    SELECT o.* FROM chats c CROSS JOIN LATERAL (
      SELECT id, state, not_before AS "notBefore", problem->>'code' AS code FROM chat_outbox
      WHERE chat_id = c.id AND finished_at IS NULL ORDER BY position LIMIT 1) o
    WHERE c.account_id = ${accountId}::uuid`;
}

function afterFailure(row: OutboxRow, error: ChatError): Prisma.OutboxRowUpdateManyMutationInput {
  const now = new Date();
  if (error.outcome === 'unknown') return { state: 'unknown', finishedAt: now };
  if (error.outcome === 'refused' || Number(now) - Number(row.createdAt) > GIVE_UP_AFTER_MS)
    return { state: 'failed', finishedAt: now };
  const seconds = error.retryAfterSeconds ?? Math.min(2 ** row.attempts, MAX_RETRY_SECONDS);
  return { state: 'queued', attempts: { increment: 1 }, notBefore: new Date(Number(now) + seconds * 1000) };
}

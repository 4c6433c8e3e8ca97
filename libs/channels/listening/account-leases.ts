import { Injectable } from '@nestjs/common';
import { type ChatAccount, Prisma, SystemDb } from '#db';
import { WorkerIdentity } from '#leases';
import { Settings } from '#platform';

/** Few enough that several workers share the accounts of one that stopped. */
export const CLAIMED_AT_ONCE = 50;

const IN_SERVICE = Prisma.sql`bot_bar(a.bot_id) IS NULL
  AND EXISTS (SELECT FROM bots WHERE id = a.bot_id AND deleted_at IS NULL)`;

export interface Renewal {
  id: string;
  fence: number;
  /** Something waits in its outbox. */
  busy: boolean;
}

/** Who listens for each account, as Postgres records it. It is apart from the bot's lease, so the bot can sleep. */
@Injectable()
export class AccountLeases {
  readonly seconds: number;

  constructor(
    private readonly db: SystemDb,
    private readonly worker: WorkerIdentity,
    settings: Settings,
  ) {
    this.seconds = settings.leaseSeconds;
  }

  /** A restarted worker need not wait out its own earlier leases. */
  releaseAll(): Promise<unknown> {
    return this.db.across('chat listeners', (tx) =>
      tx.chatAccount.updateMany({ where: { workerId: this.worker.id }, data: { leasedUntil: new Date(0) } }),
    );
  }

  renew(ids: string[]): Promise<Renewal[]> {
    return this.db.across(
      'chat listeners',
      (tx) => tx.$queryRaw<Renewal[]>`
        UPDATE chat_accounts a SET leased_until = now() + make_interval(secs => ${this.seconds})
        WHERE id = ANY(${ids}::uuid[]) AND worker_id = ${this.worker.id}::uuid
          AND leased_until > now() AND ${IN_SERVICE}
        RETURNING id, fence, id IN (SELECT account_id FROM chat_outbox WHERE finished_at IS NULL) AS busy`,
    );
  }

  claim(): Promise<ChatAccount[]> {
    return this.db.across('chat listeners', async (tx) => {
      const claimed = await tx.$queryRaw<{ id: string }[]>`
        WITH free AS MATERIALIZED (
          SELECT id FROM chat_accounts a WHERE leased_until <= now() AND ${IN_SERVICE}
          LIMIT ${CLAIMED_AT_ONCE} FOR UPDATE SKIP LOCKED)
        UPDATE chat_accounts SET worker_id = ${this.worker.id}::uuid, fence = fence + 1, status = 'connecting',
          problem = NULL, leased_until = now() + make_interval(secs => ${this.seconds})
        WHERE id IN (SELECT id FROM free) RETURNING id`;
      if (claimed.length === 0) return [];
      return tx.chatAccount.findMany({ where: { id: { in: claimed.map(({ id }) => id) } } });
    });
  }
}

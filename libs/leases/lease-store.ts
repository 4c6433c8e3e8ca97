import { Injectable } from '@nestjs/common';
import { SystemDb, TenantDb } from '#db';
import { notFound, unavailable } from '#errors';
import { Settings } from '#platform';
import { type BotRef, HeldBot, type Standing } from './held-bot.ts';
import { WorkerIdentity } from './worker-identity.ts';

// The rest is the margin in which sandboxes are ended, before another worker may take over.
const TRUSTED_SHARE = 0.8;

interface LeaseRow extends Standing {
  botId: string;
  fence: number;
}

/** This worker's leases, as Postgres records them. */
@Injectable()
export class LeaseStore {
  readonly seconds: number;

  constructor(
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    private readonly worker: WorkerIdentity,
    settings: Settings,
  ) {
    this.seconds = settings.leaseSeconds;
  }

  async acquire(bot: BotRef): Promise<HeldBot> {
    const asked = performance.now();
    const lease = await this.db.run(bot.workspaceId, async (tx) => {
      const [row] = await tx.$queryRaw<LeaseRow[]>`
        INSERT INTO bot_leases AS l (workspace_id, bot_id, worker_id, fence, expires_at)
        SELECT workspace_id, id, ${this.worker.id}::uuid, 1, now() + make_interval(secs => ${this.seconds})
        FROM bots WHERE id = ${bot.botId}::uuid
        ON CONFLICT (bot_id) DO UPDATE
          SET worker_id = excluded.worker_id, fence = l.fence + 1, expires_at = excluded.expires_at
          WHERE l.expires_at <= now() OR l.worker_id = excluded.worker_id
        RETURNING bot_id AS "botId", fence, (SELECT revision FROM bots WHERE id = l.bot_id), bot_bar(bot_id) AS bar`;
      if (row) return row;
      if (!(await tx.bot.count({ where: { id: bot.botId } }))) throw notFound('bot');
      throw unavailable('held_elsewhere', 'Another worker has this bot.', 'Try again.');
    });
    const held = new HeldBot(this.db, bot, lease.fence);
    this.confirm(held, lease, asked);
    return held;
  }

  /** Extends all of them in one statement, and ends those that Postgres no longer grants. */
  async renew(bots: HeldBot[]): Promise<void> {
    if (bots.length === 0) return;
    const asked = performance.now();
    const rows = await this.system.across(
      'lease renewal',
      (tx) => tx.$queryRaw<LeaseRow[]>`
        UPDATE bot_leases l SET expires_at = now() + make_interval(secs => ${this.seconds})
        WHERE bot_id = ANY(${bots.map((bot) => bot.botId)}::uuid[])
          AND worker_id = ${this.worker.id}::uuid AND expires_at > now()
        RETURNING bot_id AS "botId", fence, (SELECT revision FROM bots WHERE id = l.bot_id), bot_bar(bot_id) AS bar`,
    );
    const renewed = new Map(rows.map((row) => [row.botId, row]));
    for (const held of bots) {
      const lease = renewed.get(held.botId);
      if (lease?.fence === held.fence) this.confirm(held, lease, asked);
      else held.lose();
    }
  }

  async release(held: HeldBot): Promise<void> {
    held.end();
    await this.db.run(
      held.workspaceId,
      (tx) => tx.$executeRaw`
        UPDATE bot_leases SET expires_at = 'epoch' WHERE bot_id = ${held.botId}::uuid AND fence = ${held.fence}`,
    );
  }

  /** Sandboxes die with their worker, so a worker that starts need not wait out its earlier leases. */
  async releaseAll(): Promise<void> {
    await this.system.across(
      'worker start',
      (tx) => tx.$executeRaw`
        UPDATE bot_leases SET expires_at = 'epoch' WHERE worker_id = ${this.worker.id}::uuid AND expires_at > now()`,
    );
  }

  private confirm(held: HeldBot, lease: LeaseRow, asked: number): void {
    held.saw(lease);
    held.trustUntil(asked + this.seconds * 1000 * TRUSTED_SHARE);
  }
}

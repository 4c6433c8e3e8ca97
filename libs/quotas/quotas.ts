import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type Quota, type QuotaChange, QuotaLimit, QuotaName } from '#contracts/quotas';
import type { Tx } from '#db';
import { RoostError } from '#errors';
import { metrics } from '#metrics';
import { Settings } from '#platform';
import { USE } from './quota-use.ts';

const limit = (otherwise: number): z.ZodType<number> => z.coerce.number().pipe(QuotaLimit).default(otherwise);

const Defaults = z
  .object({
    ROOST_QUOTA_BOTS: limit(1000),
    ROOST_QUOTA_CONNECTIONS: limit(2000),
    ROOST_QUOTA_SCHEDULES: limit(5000),
    ROOST_QUOTA_CONCURRENT_RUNS: limit(100),
    ROOST_QUOTA_MESSAGES_PER_MINUTE: limit(3000),
    ROOST_QUOTA_STORAGE_MEGABYTES: limit(100 * 1024),
  })
  .transform((env): Record<QuotaName, number> => ({
    bots: env.ROOST_QUOTA_BOTS,
    connections: env.ROOST_QUOTA_CONNECTIONS,
    schedules: env.ROOST_QUOTA_SCHEDULES,
    concurrentRuns: env.ROOST_QUOTA_CONCURRENT_RUNS,
    messagesPerMinute: env.ROOST_QUOTA_MESSAGES_PER_MINUTE,
    storageMegabytes: env.ROOST_QUOTA_STORAGE_MEGABYTES,
  }));

type Counted = 'bots' | 'connections' | 'schedules';

/** What one workspace may take of the installation. */
@Injectable()
export class Quotas {
  readonly defaults: Record<QuotaName, number>;
  /** Summing storage for every message would slow each of them. Only a sum below the quota is trusted. */
  private readonly storage = new LRUCache<string, number>({ max: 10_000, ttl: 30_000 });

  constructor(settings: Settings) {
    this.defaults = settings.read(Defaults);
  }

  async list(tx: Tx, workspaceId: string): Promise<Quota[]> {
    const own = await exceptionsOf(tx, workspaceId);
    const quotas: Quota[] = [];
    for (const name of QuotaName.options) {
      const used = Math.ceil(await USE[name](tx, workspaceId));
      quotas.push({ name, used, limit: own[name] ?? this.defaults[name], isDefault: !own[name] });
    }
    return quotas;
  }

  /** A workspace that is over a lowered quota keeps what it has. */
  async change(tx: Tx, workspaceId: string, change: QuotaChange): Promise<void> {
    for (const [name, value] of Object.entries(change)) {
      const key = { workspaceId, name };
      if (!value) await tx.workspaceQuota.deleteMany({ where: key });
      else
        await tx.workspaceQuota.upsert({
          where: { workspaceId_name: key },
          create: { ...key, value },
          update: { value },
        });
    }
  }

  /** Call it in the transaction that adds them: additions then take turns. */
  async requireRoom(tx: Tx, workspaceId: string, name: Counted, adding = 1): Promise<void> {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`${name} ${workspaceId}`}, 0))`;
    const most = (await this.limitsOf(tx, workspaceId))[name];
    if ((await USE[name](tx, workspaceId)) + adding > most) {
      throw refusal(name, `This workspace has reached its quota of ${name}, which is ${most}.`, 'Remove one');
    }
  }

  async requireStorage(tx: Tx, workspaceId: string, addingBytes: number): Promise<void> {
    const most = (await this.limitsOf(tx, workspaceId)).storageMegabytes;
    await this.checkStorage(tx, workspaceId, most - addingBytes / 2 ** 20, most);
  }

  /** It takes no lock, so messages that arrive together can pass the rate by a few. */
  async admitMessage(tx: Tx, workspaceId: string): Promise<void> {
    const { messagesPerMinute, storageMegabytes } = await this.limitsOf(tx, workspaceId);
    if ((await USE.messagesPerMinute(tx, workspaceId)) >= messagesPerMinute) {
      const message = `This workspace has reached its quota of messages a minute, which is ${messagesPerMinute}.`;
      throw refusal('messagesPerMinute', message, 'Send it again in a minute');
    }
    if ((this.storage.get(workspaceId) ?? Infinity) > storageMegabytes) {
      await this.checkStorage(tx, workspaceId, storageMegabytes, storageMegabytes);
    }
  }

  /** How many runs a bot may start in this transaction. `oldestRunId` is its place in the workspace's line. */
  async freeRunSlots(
    tx: Tx,
    bot: { workspaceId: string; botId: string },
    oldestRunId: string,
  ): Promise<number> {
    const [{ slots }] = await tx.$queryRaw<[{ slots: number }]>`
      SELECT free_run_slots(${bot.workspaceId}::uuid, ${bot.botId}::uuid, ${oldestRunId}::uuid,
        ${this.defaults.concurrentRuns}::integer) AS slots`;
    return slots;
  }

  private async checkStorage(tx: Tx, workspaceId: string, room: number, most: number): Promise<void> {
    const used = await USE.storageMegabytes(tx, workspaceId);
    this.storage.set(workspaceId, used);
    if (used <= room) return;
    const message = `This workspace has reached its quota of storage, which is ${most} MB.`;
    throw refusal('storageMegabytes', message, 'Delete files, conversations or bots');
  }

  private async limitsOf(tx: Tx, workspaceId: string): Promise<Record<QuotaName, number>> {
    return { ...this.defaults, ...(await exceptionsOf(tx, workspaceId)) };
  }
}

async function exceptionsOf(tx: Tx, workspaceId: string): Promise<Partial<Record<QuotaName, number>>> {
  const rows = await tx.workspaceQuota.findMany({ where: { workspaceId } });
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

function refusal(quota: QuotaName, message: string, remedy: string): RoostError {
  metrics.quotaRefusals.inc({ quota });
  const fix = `${remedy}, or ask the operator for a higher quota.`;
  return quota === 'messagesPerMinute'
    ? new RoostError({ kind: 'rate_limited', code: 'too_many_messages', message, fix, retryAfterSeconds: 60 })
    : new RoostError({ kind: 'conflict', code: 'quota_reached', message, fix });
}

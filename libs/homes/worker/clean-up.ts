import { posix } from 'node:path';
import { type BotEraser, botErasers } from '#bots';
import { requireNoBackup, SystemDb } from '#db';
import { type BotCallHandler, botCallHandlers, BotLink, type BotRef, type HeldBot, Leases } from '#leases';
import { Extends, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { BotControl } from '#runs';
import type { Snapshot } from '../engine/manifest.ts';
import { fenceOf, packFolder } from '../engine/vault.ts';
import { collectGarbage, SLOW_CALL_MS } from '../home-calls.ts';
import { HomeLimits } from '../home-limits.ts';
import { Engine } from './engine.ts';
import { LocalCopies } from './local-copies.ts';
import type { OpenHome } from './open-home.ts';
import { OpenHomes } from './open-homes.ts';
import { Snapshots } from './snapshots.ts';

const MAX_CHANGES = 1000;
const QUOTAS_OF_HISTORY = 3;

/**
 * Forgets old changes, and deletes the packs that nothing needs. It has the bot's turn, so no snapshot of this lease
 * is under way. A later lease's packs have a higher fence, and it builds only on the snapshot that is kept here.
 */
@Extends(botCallHandlers)
export class GarbageCollector implements BotCallHandler<null, null> {
  readonly call = collectGarbage;
  readonly evenIfBarred = true;

  constructor(
    private readonly homes: OpenHomes,
    private readonly copies: LocalCopies,
    private readonly snapshots: Snapshots,
    private readonly engine: Engine,
    private readonly limits: HomeLimits,
  ) {}

  async handle(bot: HeldBot): Promise<null> {
    const home = this.homes.of(bot);
    await this.copies.inTurn(bot.botId, () => this.collect(home));
    return null;
  }

  private async collect(home: OpenHome): Promise<void> {
    const { bot } = home;
    const { botId } = bot;
    const store = await this.engine.store();
    const stored = await store.list(packFolder(botId));
    const packSizes = new Map(stored.map(({ key, size }) => [posix.basename(key), size]));
    const abandon = await this.engine.run(home, 'sparsePacks', { current: home.snapshot, packSizes });
    if (abandon.length > 0) await this.snapshots.saveInTurn(home, { abandon });

    const where = { botId, createdAt: { gt: new Date(Date.now() - this.limits.historyMs) } };
    const [{ snapshot, generation }, recent] = await bot.fenced(
      async (tx) =>
        [
          await tx.storedHome.findUniqueOrThrow({ where: { botId } }),
          await tx.homeChange.findMany({ where, orderBy: { id: 'desc' }, take: MAX_CHANGES }),
        ] as const,
    );
    // A snapshot's commit went unheard, so the next will build on an earlier one, whose packs must stay.
    if (generation !== home.generation) return;
    const { changeCount, packs } = await this.engine.run(home, 'retained', {
      current: snapshot as Snapshot | null,
      changes: recent.map(({ before, after }) => [before, after] as (Snapshot | null)[]),
      packSizes,
      maxBytes: this.limits.quota.bytes * QUOTAS_OF_HISTORY,
    });
    const oldest = recent[changeCount - 1];
    await bot.fenced((tx) => tx.homeChange.deleteMany({ where: { botId, id: oldest && { lt: oldest.id } } }));
    const garbage = [...packSizes.keys()].filter((pack) => !packs.has(pack) && fenceOf(pack) <= bot.fence);
    await bot.fenced(requireNoBackup);
    await store.remove(garbage.map((pack) => `${packFolder(botId)}/${pack}`));

    const expiresAt = oldest && oldest.createdAt.getTime() + this.limits.historyMs;
    const collectAfter = expiresAt ? new Date(Math.max(expiresAt, Date.now() + 86_400_000)) : null;
    await bot.fenced((tx) => tx.storedHome.updateMany({ where: { botId }, data: { collectAfter } }));
  }
}

@Extends(sweeps)
export class GarbageSweep implements Sweep {
  readonly everyMs = 60_000;

  constructor(
    private readonly db: SystemDb,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    // Putting them off claims them, and is the retry if this fails.
    const due = await this.db.across(
      'snapshot collection',
      (tx) => tx.$queryRaw<BotRef[]>`
        UPDATE bot_homes SET collect_after = now() + interval '1 hour'
        WHERE bot_id IN (SELECT bot_id FROM bot_homes WHERE collect_after <= now() LIMIT 200 FOR UPDATE SKIP LOCKED)
        RETURNING workspace_id AS "workspaceId", bot_id AS "botId"`,
    );
    for (const bot of due) {
      await this.link
        .call(bot, collectGarbage, null, SLOW_CALL_MS)
        .catch((error: unknown) =>
          this.log.warn('old snapshots were not removed', { botId: bot.botId, error }),
        );
    }
  }
}

/** Removes this worker's copies of bots that have moved to another worker, or were deleted there. */
@Extends(sweeps)
export class StaleCopySweep implements Sweep {
  readonly everyMs = 10 * 60_000;

  constructor(
    private readonly db: SystemDb,
    private readonly copies: LocalCopies,
    private readonly leases: Leases,
  ) {}

  async sweep(): Promise<void> {
    for (const botId of await this.stale(await this.copies.botIds())) {
      await this.copies.inTurn(botId, async () => {
        if (!this.leases.find(botId) && (await this.stale([botId])).length > 0)
          await this.copies.discard(botId);
      });
    }
  }

  private async stale(botIds: string[]): Promise<string[]> {
    if (botIds.length === 0) return [];
    const rows = await this.db.across(
      'stale homes',
      (tx) => tx.$queryRaw<{ botId: string; copyId: string | null }[]>`
        SELECT bot_id AS "botId", copy_id AS "copyId" FROM bot_homes WHERE bot_id = ANY(${botIds}::uuid[])`,
    );
    const current = new Map(rows.map(({ botId, copyId }) => [botId, copyId]));
    const stale: string[] = [];
    for (const botId of botIds) {
      const label = await this.copies.labelOf(botId);
      if (!label || label.copyId !== current.get(botId)) stale.push(botId);
    }
    return stale;
  }
}

@Extends(botErasers)
export class SnapshotEraser implements BotEraser {
  constructor(
    private readonly homes: OpenHomes,
    private readonly copies: LocalCopies,
    private readonly engine: Engine,
    private readonly control: BotControl,
  ) {}

  async erase(bot: HeldBot): Promise<void> {
    const home = this.homes.find(bot);
    if (home) home.abandoned = true;
    await this.control.sleep(bot);
    await this.copies.inTurn(bot.botId, async () => {
      await this.copies.discard(bot.botId);
      await bot.fenced(requireNoBackup);
      const store = await this.engine.store();
      await store.remove((await store.list(packFolder(bot.botId))).map(({ key }) => key));
    });
  }
}

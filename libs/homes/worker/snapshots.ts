import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { v7 as newId } from 'uuid';
import type { Area } from '#contracts/homes';
import { storableJson, storableText, type Tx } from '#db';
import { RoostError, unavailable } from '#errors';
import { HermesHost } from '#hermes';
import { Log } from '#platform';
import type { Captured } from '../engine/capture.ts';
import type { AreaChange } from '../engine/compare.ts';
import { exceeds } from '../engine/scan.ts';
import { HomeLimits } from '../home-limits.ts';
import { Engine } from './engine.ts';
import { Knowledge } from './knowledge.ts';
import { LocalCopies } from './local-copies.ts';
import type { OpenHome } from './open-home.ts';

export interface SaveOptions {
  /** What a person did. Without it, the changes are the bot's own. */
  summary?: string;
  /** One entry in the timeline for all of it, even if only Hermes's history changed. */
  asRestore?: boolean;
  abandon?: string[];
}

type Saved = NonNullable<Captured['saved']>;

const MAX_RUNS_PER_CHANGE = 20;
const LARGE_UPLOAD_BYTES = 100 * 2 ** 20;

/** Takes snapshots, and publishes each under the lease's fence together with its entries in the timeline. */
@Injectable()
export class Snapshots {
  // Each holds a pack in memory. The thread keeps room beside them for what a turn waits for.
  private readonly capturing = pLimit(8);

  constructor(
    private readonly engine: Engine,
    private readonly copies: LocalCopies,
    private readonly knowledge: Knowledge,
    private readonly limits: HomeLimits,
    private readonly host: HermesHost,
    private readonly log: Log,
  ) {}

  /** Resolves once everything from before the call is saved, unless the home is far over its quota. */
  save(home: OpenHome): Promise<void> {
    return (home.nextSave ??= this.copies.inTurn(home.bot.botId, () => {
      home.nextSave = undefined;
      return this.saveInTurn(home);
    }));
  }

  /** Never rejects: the next snapshot makes up for one that fails. */
  saveQuietly(home: OpenHome): Promise<void> {
    return this.save(home).catch((error: unknown) => {
      if (!home.bot.signal.aborted) this.log.warn('a snapshot failed', { botId: home.bot.botId, error });
    });
  }

  /** For a caller that has the bot's turn already. */
  async saveInTurn(home: OpenHome, options: SaveOptions = {}): Promise<void> {
    if (home.abandoned) return;
    home.bot.requireCurrent();
    clearTimeout(home.saveTimer);
    home.saveTimer = undefined;
    await this.requireWhole(home);
    try {
      await this.knowledge.check(home, options.summary === undefined ? undefined : home.savedKnowledge);
      home.savedKnowledge = home.knowledge;
      await this.capture(home, options);
    } catch (error) {
      const problem =
        error instanceof RoostError ? error.message : "The bot's worker could not save its files.";
      await home.bot.fenced((tx) =>
        tx.storedHome.updateMany({ where: { botId: home.bot.botId }, data: { problem } }),
      );
      home.problem = problem;
      throw error;
    }
  }

  /** A copy that was erased under a running worker must not become the snapshot. The next lease restores it. */
  private async requireWhole(home: OpenHome): Promise<void> {
    if ((await this.copies.labelOf(home.bot.botId))?.copyId === home.copyId) return;
    await this.copies.unlabel(home.bot.botId);
    home.abandon();
    throw unavailable(
      'home_lost',
      "This bot's worker lost its copy of the files.",
      'Try again, and they are restored.',
    );
  }

  private async capture(home: OpenHome, options: SaveOptions): Promise<void> {
    const { bot, copyId } = home;
    const { botId } = bot;
    const startedAt = new Date();
    const { usage, saved } = await this.capturing(() =>
      this.engine.run(home, 'capture', {
        previous: home.snapshot,
        fence: bot.fence,
        quota: this.limits.ceiling,
        agentPrefix: this.host.agentPrefix,
        scratchFolder: this.engine.scratchFolder,
        abandon: options.abandon,
      }),
    );
    const problem = this.limits.refusal(usage)?.message ?? null;
    const generation = home.generation + 1;
    // Before the pointer moves, so that a crash between the two never makes this copy look stale.
    if (saved) await this.requireWhole(home).then(() => this.copies.label(botId, { copyId, generation }));
    if (saved || problem !== home.problem || usage.unreadable !== home.usage.unreadable) {
      await bot.fenced(async (tx) => {
        const pointer = saved && { snapshot: saved.snapshot, generation, savedAt: startedAt };
        await tx.storedHome.updateMany({ where: { botId }, data: { ...usage, problem, ...pointer } });
        if (saved) await this.record(tx, home, saved, options);
      });
    }
    Object.assign(home, { usage, problem }, saved && { snapshot: saved.snapshot, generation });
    if (!exceeds(usage, this.limits.ceiling)) home.scannedAt = startedAt;
    if (saved?.databasesAsTheyLay)
      this.log.warn('SQLite could not back up a database, so its files were copied', { botId });
    if (saved)
      this.log.info('a home was saved', {
        botId,
        bytes: usage.bytes,
        uploadedBytes: saved.uploadedBytes,
        ms: Date.now() - startedAt.getTime(),
      });
  }

  private async record(
    tx: Tx,
    home: OpenHome,
    saved: Saved,
    { summary, asRestore }: SaveOptions,
  ): Promise<void> {
    const { workspaceId, botId } = home.bot;
    const wait = saved.uploadedBytes > LARGE_UPLOAD_BYTES ? 0 : 3600;
    await tx.$executeRaw`
      UPDATE bot_homes SET collect_after = least(collect_after, now() + make_interval(secs => ${wait}))
      WHERE bot_id = ${botId}::uuid`;
    const changes = asRestore ? [asOne(saved.changes)] : saved.changes;
    if (changes.length === 0) return;
    const runIds = summary ? [] : await runsSince(tx, botId, home.scannedAt);
    const shared = { workspaceId, botId, runIds, before: home.snapshot ?? undefined, after: saved.snapshot };
    await tx.homeChange.createMany({
      data: changes.map(({ files, ...change }) => ({
        ...shared,
        ...change,
        id: newId(),
        summary: summary && storableText(summary),
        files: storableJson(files),
      })),
    });
  }
}

function asOne(changes: AreaChange[]): Omit<AreaChange, 'area'> & { area: Area } {
  const fileCount = changes.reduce((sum, change) => sum + change.fileCount, 0);
  return { area: 'everything', fileCount, files: changes.flatMap(({ files }) => files.slice(0, 2)) };
}

async function runsSince(tx: Tx, botId: string, since: Date): Promise<string[]> {
  const runs = await tx.run.findMany({
    where: { botId, startedAt: { not: null }, OR: [{ finishedAt: null }, { finishedAt: { gt: since } }] },
    select: { id: true },
    orderBy: { id: 'desc' },
    take: MAX_RUNS_PER_CHANGE,
  });
  return runs.map(({ id }) => id);
}

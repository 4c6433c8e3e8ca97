import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { type DirectoryMirror, Prisma, storableJson, SystemDb, type Tx } from '#db';
import { RoostError, unavailable } from '#errors';
import { Extends, Log } from '#platform';
import { type JobHandler, jobHandlers, type Sweep, sweeps } from '#queue';
import { mirrorJob } from './directory.ts';
import { readRecord } from './registry-record.ts';
import { Registry } from './registry.ts';
import { storePage } from './store-page.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
/** Longer than one request to the registry. */
const LOCK_MS = 2 * MINUTE_MS;
const RETRY_MS = 5 * MINUTE_MS;
/** The registry's clock is not ours, and a slow publication can be dated before it appears. */
const OVERLAP_MS = HOUR_MS;
/** A full pass also finds what vanished without a deletion, as in a reset of the registry. */
const REBUILD_MS = 7 * 24 * HOUR_MS;
const MAX_PAGES = 5000;
const NO_PASS = { passStartedAt: null, passSince: null, passPages: 0, cursor: null };

const after = (ms: number): Date => new Date(Date.now() + ms);

/** Copies the registry. Each page is stored with the cursor after it, so any worker can carry on. */
@Injectable()
export class Mirror implements OnModuleDestroy {
  private readonly stopped = new AbortController();

  constructor(
    private readonly db: SystemDb,
    private readonly registry: Registry,
    private readonly log: Log,
  ) {}

  onModuleDestroy(): void {
    this.stopped.abort();
  }

  async runIfDue(): Promise<void> {
    let state = await this.claim();
    if (!state) return;
    const { lockId } = state;
    try {
      while (state?.passStartedAt) state = await this.nextPage(state, state.passStartedAt);
    } catch (error) {
      if (this.stopped.signal.aborted) return;
      if (!(error instanceof RoostError)) throw error;
      const { code, message, fix } = error;
      this.log.warn('the directory could not be updated', { error });
      const restart = ['cursor_refused', 'registry_endless'].includes(code) && NO_PASS;
      const dueAt = after(code === 'registry_endless' ? 24 * HOUR_MS : RETRY_MS);
      const data = { ...restart, lockId: null, dueAt, problem: storableJson({ code, message, fix }) };
      await this.db.installation.directoryMirror.updateMany({ where: { lockId }, data });
    }
  }

  private async claim(): Promise<DirectoryMirror | undefined> {
    const source = this.registry.url;
    const { directoryMirror } = this.db.installation;
    if (!source) return undefined;
    const seen = await directoryMirror.findFirst();
    if (!seen) return (await this.start(source)) ? this.claim() : undefined;
    const now = new Date();
    if (seen.dueAt > now && seen.source === source) return undefined;

    const isFull = seen.source !== source || !seen.rebuiltAt || seen.rebuiltAt < after(-REBUILD_MS);
    const passSince = isFull || !seen.syncedAt ? null : new Date(seen.syncedAt.getTime() - OVERLAP_MS);
    const pass =
      seen.passStartedAt && seen.source === source ? {} : { ...NO_PASS, passStartedAt: now, passSince };
    const [claimed] = await directoryMirror.updateManyAndReturn({
      where: { lockId: seen.lockId, OR: [{ dueAt: { lte: now } }, { source: { not: source } }] },
      data: { ...pass, source, lockId: randomUUID(), dueAt: after(LOCK_MS), problem: Prisma.DbNull },
    });
    return claimed;
  }

  /** Only an operator can store a model, so an installation that nobody has set up contacts no registry. */
  private async start(source: string): Promise<boolean> {
    const added = await this.db.installation.$executeRaw`
      INSERT INTO directory_mirror (source, due_at) SELECT ${source}, 'epoch' WHERE EXISTS (SELECT FROM included_models)
      ON CONFLICT DO NOTHING`;
    return added > 0;
  }

  /** Undefined if another worker has taken over. */
  private async nextPage(state: DirectoryMirror, startedAt: Date): Promise<DirectoryMirror | undefined> {
    const { servers, nextCursor } = await this.registry.page(
      state.passSince,
      state.cursor,
      this.stopped.signal,
    );
    if (nextCursor && (nextCursor === state.cursor || state.passPages >= MAX_PAGES))
      throw unavailable(
        'registry_endless',
        `The registry's list does not end within ${MAX_PAGES} pages.`,
        'Check ROOST_REGISTRY_URL.',
      );
    const records = servers.flatMap((server) => readRecord(server) ?? []);
    if (records.length === 0 && servers.length > 1)
      throw unavailable(
        'registry_unreadable',
        "None of the registry's records on one page could be read.",
        'Its format may have changed: update Roost.',
      );
    if (records.length < servers.length)
      this.log.warn('registry records name no server', { count: servers.length - records.length });

    return this.db.across('the directory mirror', async (tx) => {
      const [held] = await tx.directoryMirror.updateManyAndReturn({
        where: { lockId: state.lockId },
        data: { cursor: nextCursor, passPages: { increment: 1 }, dueAt: after(LOCK_MS) },
      });
      if (!held) return undefined;
      await storePage(tx, records, startedAt);
      return nextCursor ? held : finishPass(tx, held, startedAt);
    });
  }
}

async function finishPass(tx: Tx, { passSince }: DirectoryMirror, startedAt: Date): Promise<DirectoryMirror> {
  if (!passSince) {
    await tx.directoryEntry.deleteMany({ where: { seenAt: { lt: startedAt } } });
    // Searches choose between their indexes by how common a word is.
    await tx.$executeRaw`ANALYZE directory_entries`;
  }
  const entryCount = await tx.directoryEntry.count({ where: { skipped: null } });
  return tx.directoryMirror.update({
    where: { id: true },
    data: {
      ...NO_PASS,
      ...(!passSince && { rebuiltAt: startedAt }),
      syncedAt: startedAt,
      entryCount,
      lockId: null,
      dueAt: after(HOUR_MS),
    },
  });
}

@Extends(sweeps)
export class MirrorSweep implements Sweep {
  readonly everyMs = MINUTE_MS;

  constructor(private readonly mirror: Mirror) {}

  sweep(): Promise<void> {
    return this.mirror.runIfDue();
  }
}

@Extends(jobHandlers)
export class MirrorJobHandler implements JobHandler {
  readonly job = mirrorJob;

  constructor(private readonly mirror: Mirror) {}

  handle(): Promise<void> {
    return this.mirror.runIfDue();
  }
}

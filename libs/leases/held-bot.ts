import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import type { TenantDb, Tx } from '#db';
import { type RoostError, unavailable } from '#errors';

export const botRefSchema = z.object({ workspaceId: z.uuid(), botId: z.uuid() });
export type BotRef = z.infer<typeof botRefSchema>;

export function leaseLost(): RoostError {
  return unavailable('worker_lost', "This bot's worker lost contact with the database.", 'Try again.');
}

/** A bot that this worker has leased. Everything done in its name goes through here. */
export class HeldBot implements BotRef {
  readonly workspaceId: string;
  readonly botId: string;
  private readonly ended = new AbortController();
  /** Aborts when the lease is lost or given back. Whatever runs for the bot must then stop. */
  readonly signal = this.ended.signal;
  private readonly cache = new Map<unknown, Promise<unknown>>();
  private revision = 0;
  private trustedUntil = 0;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    private readonly db: TenantDb,
    bot: BotRef,
    readonly fence: number,
  ) {
    this.workspaceId = bot.workspaceId;
    this.botId = bot.botId;
    setMaxListeners(0, this.signal);
  }

  /** A transaction that commits only while this lease is the bot's current one. It also notices changes to the bot. */
  fenced<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.db.run(this.workspaceId, async (tx) => {
      const [lease] = await tx.$queryRaw<{ revision: number }[]>`
        SELECT b.revision FROM bot_leases l JOIN bots b ON b.id = l.bot_id
        WHERE l.bot_id = ${this.botId}::uuid AND l.fence = ${this.fence} AND l.expires_at > now()
        FOR KEY SHARE OF l`;
      if (!lease) {
        this.end();
        throw leaseLost();
      }
      this.sawRevision(lease.revision);
      return work(tx);
    });
  }

  /**
   * The policy cache: `load` runs once per revision of the bot, and is itself the key, so keep it in a constant.
   * It fails closed: once the lease is in doubt, nothing is served.
   */
  cached<T>(load: (tx: Tx, bot: BotRef) => Promise<T>): Promise<T> {
    if (!this.isCurrent()) return Promise.reject(leaseLost());
    let value = this.cache.get(load);
    if (!value) {
      const loading = this.db.run(this.workspaceId, (tx) => load(tx, this));
      loading.catch(() => this.cache.get(load) === loading && this.cache.delete(load));
      this.cache.set(load, loading);
      value = loading;
    }
    return value as Promise<T>;
  }

  /** Reads the clock itself, because a process that was frozen may get here before its timers fire. */
  isCurrent(): boolean {
    return performance.now() < this.trustedUntil;
  }

  requireCurrent(): void {
    if (!this.isCurrent()) throw leaseLost();
  }

  sawRevision(revision: number): void {
    if (revision <= this.revision) return;
    this.revision = revision;
    this.cache.clear();
  }

  trustUntil(moment: number): void {
    if (this.signal.aborted) return;
    this.trustedUntil = moment;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.end(), moment - performance.now()).unref();
  }

  end(): void {
    this.trustedUntil = 0;
    clearTimeout(this.expiry);
    this.ended.abort(leaseLost());
  }
}

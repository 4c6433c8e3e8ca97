import { addAbortListener, setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import type { TenantDb, Tx } from '#db';
import { type RoostError, unavailable } from '#errors';
import { metrics } from '#metrics';
import { type Bar, barred } from './bar.ts';

export const botRefSchema = z.object({ workspaceId: z.uuid(), botId: z.uuid() });
export type BotRef = z.infer<typeof botRefSchema>;

const PATIENT_ATTEMPTS = 25;
const RETRY_MS = 1000;

export function leaseLost(): RoostError {
  return unavailable('worker_lost', "This bot's worker lost contact with the database.", 'Try again.');
}

/** What a worker learns of a bot at every write and renewal. */
export interface Standing {
  revision: number;
  bar: Bar | null;
}

/** A bot that this worker has leased. Everything done in its name goes through here. */
export class HeldBot implements BotRef {
  readonly workspaceId: string;
  readonly botId: string;
  private readonly ended = new AbortController();
  /** Aborts when the lease is lost or given back. Whatever runs for the bot must then stop. */
  readonly signal = this.ended.signal;
  /** Set while its workspace is suspended or its owner deactivated. The lease stays, so that work can end in order. */
  bar: RoostError | undefined;
  private readonly barListeners = new Set<(reason: RoostError) => void>();
  private readonly cache = new Map<unknown, Promise<unknown>>();
  private readonly loaded = new WeakMap<Promise<unknown>, unknown>();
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
      const [lease] = await tx.$queryRaw<Standing[]>`
        SELECT b.revision, bot_bar(b.id) AS bar FROM bot_leases l JOIN bots b ON b.id = l.bot_id
        WHERE l.bot_id = ${this.botId}::uuid AND l.fence = ${this.fence} AND l.expires_at > now()
        FOR KEY SHARE OF l`;
      if (!lease) {
        this.lose();
        throw leaseLost();
      }
      this.saw(lease);
      return work(tx);
    });
  }

  /** For the outcome of something that has happened, which is worth keeping through a restart of Postgres. `work` may commit twice. */
  async fencedPatiently<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.fenced(work);
      } catch (error) {
        if (attempt === PATIENT_ATTEMPTS || this.signal.aborted) throw error;
        await delay(RETRY_MS);
      }
    }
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
      loading.then(
        (result) => this.loaded.set(loading, result),
        () => this.cache.get(load) === loading && this.cache.delete(load),
      );
      this.cache.set(load, loading);
      value = loading;
    }
    return value as Promise<T>;
  }

  /** What `cached` has already loaded. For use inside a transaction, which must not wait for another. */
  peek<T>(load: (tx: Tx, bot: BotRef) => Promise<T>): T | undefined {
    const value = this.cache.get(load);
    return value && (this.loaded.get(value) as T | undefined);
  }

  /** Reads the clock itself, because a process that was frozen may get here before its timers fire. */
  isCurrent(): boolean {
    return performance.now() < this.trustedUntil;
  }

  requireCurrent(): void {
    if (!this.isCurrent()) throw leaseLost();
  }

  /** For whatever the bot itself asks for. */
  requireActive(): void {
    this.requireCurrent();
    if (this.bar) throw this.bar;
  }

  /** Calls `stop` once the lease has ended or the bot is barred, also if that is so already. Returns the way to stop listening. */
  whenInactive(stop: (bar?: RoostError) => void): () => void {
    const ended = addAbortListener(this.signal, () => stop());
    this.barListeners.add(stop);
    if (this.bar) stop(this.bar);
    return () => {
      ended[Symbol.dispose]();
      this.barListeners.delete(stop);
    };
  }

  saw({ revision, bar }: Standing): void {
    if (revision < this.revision) return;
    if (revision > this.revision) this.cache.clear();
    this.revision = revision;
    if (bar === (this.bar?.code ?? null)) return;
    this.bar = bar ? barred(bar) : undefined;
    if (this.bar) for (const stop of this.barListeners) stop(this.bar);
  }

  trustUntil(moment: number): void {
    if (this.signal.aborted) return;
    this.trustedUntil = moment;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.lose(), Math.max(0, moment - performance.now())).unref();
  }

  lose(): void {
    if (!this.signal.aborted) metrics.leasesLost.inc();
    this.end();
  }

  end(): void {
    this.trustedUntil = 0;
    clearTimeout(this.expiry);
    this.ended.abort(leaseLost());
  }
}

import { Injectable } from '@nestjs/common';
import { extensionPoint, Extensions, Log } from '#platform';
import { type BotRef, type HeldBot, leaseLost } from './held-bot.ts';
import { LeaseStore } from './lease-store.ts';

export interface LeaseHook {
  /** Before anything uses the bot. A failure gives the lease back. */
  acquired?(bot: HeldBot): Promise<void>;
  /** When an `acquired` has failed, just before the lease is given back. */
  refused?(bot: HeldBot, error: unknown): Promise<void>;
  /** After the last use, while the lease still holds. */
  releasing?(bot: HeldBot): Promise<void>;
}

export const leaseHooks = extensionPoint<LeaseHook>();

interface Holding {
  users: number;
  held?: HeldBot;
  ready: Promise<HeldBot>;
}

/** Holds a bot's lease for as long as anything on this worker uses the bot. */
@Injectable()
export class Leases {
  private readonly holdings = new Map<string, Holding>();
  private readonly releases = new Map<string, Promise<void>>();
  private readonly renewing = new Set<HeldBot>();

  constructor(
    private readonly store: LeaseStore,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  /** Fails with `held_elsewhere` if another worker has the bot, and with the reason if the bot is barred. */
  use<T>(bot: BotRef, work: (held: HeldBot) => Promise<T>): Promise<T> {
    return this.useEvenIfBarred(bot, async (held) => {
      // The bar may have been lifted since the last renewal.
      if (held.bar) await held.fenced(() => Promise.resolve());
      if (held.bar) throw held.bar;
      return work(held);
    });
  }

  /** For work that only winds things up. */
  async useEvenIfBarred<T>(bot: BotRef, work: (held: HeldBot) => Promise<T>): Promise<T> {
    const holding = this.holdingOf(bot);
    const leave = this.enter(bot.botId, holding);
    try {
      return await work(await holding.ready);
    } finally {
      leave();
    }
  }

  /** Keeps a lease beyond the `use` that it came from, until the returned function is called. */
  retain(held: HeldBot): () => void {
    const holding = this.holdings.get(held.botId);
    if (holding?.held !== held) throw leaseLost();
    return this.enter(held.botId, holding);
  }

  find(botId: string): HeldBot | undefined {
    const held = this.holdings.get(botId)?.held;
    return held?.signal.aborted ? undefined : held;
  }

  /** How many things on this worker keep the bot here. */
  usersOf(held: HeldBot): number {
    const holding = this.holdings.get(held.botId);
    return holding?.held === held ? holding.users : 0;
  }

  get count(): number {
    return this.renewing.size;
  }

  renew(): Promise<void> {
    return this.store.renew([...this.renewing].filter((held) => !held.signal.aborted));
  }

  /** Resolves once the leases that are being given back, of one bot or of all, are free. */
  async released(botId?: string): Promise<void> {
    await Promise.all(botId ? [this.releases.get(botId) ?? Promise.resolve()] : this.releases.values());
  }

  private holdingOf(bot: BotRef): Holding {
    const current = this.holdings.get(bot.botId);
    if (current && !current.held?.signal.aborted) return current;
    const holding: Holding = {
      users: 0,
      ready: this.released(bot.botId).then(async () => {
        const held = await this.store.acquire(bot);
        holding.held = held;
        this.renewing.add(held);
        await this.prepare(held);
        return held;
      }),
    };
    this.holdings.set(bot.botId, holding);
    return holding;
  }

  private async prepare(held: HeldBot): Promise<void> {
    const hooks = this.extensions.of(leaseHooks);
    try {
      for (const hook of hooks) await hook.acquired?.(held);
    } catch (error) {
      for (const hook of hooks) await hook.refused?.(held, error);
      throw error;
    }
  }

  private enter(botId: string, holding: Holding): () => void {
    holding.users += 1;
    let left = false;
    return () => {
      if (left) return;
      left = true;
      holding.users -= 1;
      if (holding.users > 0) return;
      if (this.holdings.get(botId) === holding) this.holdings.delete(botId);
      const releasing = this.release(holding)
        .catch((error: unknown) => this.log.warn('a lease was left to expire', { botId, error }))
        .finally(() => this.releases.get(botId) === releasing && this.releases.delete(botId));
      this.releases.set(botId, releasing);
    };
  }

  private async release({ held, ready }: Holding): Promise<void> {
    if (!held) return;
    try {
      // A failure to get it ready has gone to its users.
      const wasReady = await ready.then(Boolean, () => false);
      if (wasReady && !held.signal.aborted)
        for (const hook of this.extensions.of(leaseHooks)) await hook.releasing?.(held);
    } finally {
      this.renewing.delete(held);
      await this.store.release(held);
    }
  }
}

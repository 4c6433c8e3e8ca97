import { setTimeout as delay } from 'node:timers/promises';
import type { OnModuleInit } from '@nestjs/common';
import { type ChatAccount, TenantDb } from '#db';
import { RoostError } from '#errors';
import { type ShutdownStep, shutdownSteps } from '#leases';
import { Extends, Log } from '#platform';
import { LiveBus, type Sweep, sweeps } from '#queue';
import { CHAT_WORK, ChatOutbox } from '../outbox.ts';
import { Platforms, problemOf } from '../platforms.ts';
import { AccountLeases, CLAIMED_AT_ONCE } from './account-leases.ts';
import { type AccountSession, AccountSessions } from './account-session.ts';
import { HeldAccount } from './held-account.ts';
import { Pump } from './pump.ts';

const RENEWALS_PER_LEASE = 6;
/** The rest is the margin in which a listener ends, before another worker may take over. */
const TRUSTED_SHARE = 0.8;
const DRAIN_MS = 10_000;

/** Listens for the accounts that no other worker has, and hands them over when this worker stops. */
@Extends(sweeps)
@Extends(shutdownSteps)
export class Listeners implements Sweep, ShutdownStep, OnModuleInit {
  readonly everyMs: number;
  private readonly held = new Map<string, AccountSession>();
  private readonly draining = new AbortController();
  private readonly rounds: Pump;
  private subscribed = false;

  constructor(
    private readonly leases: AccountLeases,
    private readonly sessions: AccountSessions,
    private readonly platforms: Platforms,
    private readonly outbox: ChatOutbox,
    private readonly db: TenantDb,
    private readonly bus: LiveBus,
    private readonly log: Log,
  ) {
    this.everyMs = (leases.seconds * 1000) / RENEWALS_PER_LEASE;
    this.rounds = new Pump('renewing chat listeners', () => this.round(), this.draining.signal, log);
  }

  async onModuleInit(): Promise<void> {
    await this.leases.releaseAll();
  }

  sweep(): Promise<void> {
    this.subscribe();
    this.rounds.poke();
    return Promise.resolve();
  }

  async finishWork(): Promise<void> {
    this.draining.abort();
    await this.rounds.settled();
    const stopped = Promise.all([...this.held.values()].map((session) => session.stop()));
    await Promise.race([stopped, delay(DRAIN_MS, undefined, { ref: false })]);
    await this.leases.releaseAll();
    this.outbox.nudge(null);
  }

  /** Never waited for: leases must be renewed while Valkey is away too. */
  private subscribe(): void {
    if (this.subscribed) return;
    this.subscribed = true;
    const onLost = (): void => void (this.subscribed = false);
    const onMessage = (id: string | null): void => (id ? this.held.get(id)?.wake() : this.rounds.poke());
    this.bus.subscribe(CHAT_WORK, { onMessage, onLost }).then(() => this.rounds.poke(), onLost);
  }

  private async round(): Promise<number> {
    const trusted = performance.now() + this.leases.seconds * 1000 * TRUSTED_SHARE;
    if (this.held.size > 0) await this.renew(trusted);
    const claimed = await this.leases.claim();
    for (const row of claimed) await this.start(row, trusted);
    return claimed.length === CLAIMED_AT_ONCE ? 0 : Infinity;
  }

  private async renew(trusted: number): Promise<void> {
    const alive = [...this.held].filter(([, { account }]) => !account.signal.aborted).map(([id]) => id);
    const renewals = new Map((await this.leases.renew(alive)).map((renewal) => [renewal.id, renewal]));
    for (const [id, session] of this.held) {
      const renewal = renewals.get(id);
      if (renewal?.fence === session.account.row.fence) {
        session.account.trustUntil(trusted);
        if (renewal.busy) session.wake();
      } else {
        this.held.delete(id);
        this.log.background('ending a chat listener', session.stop(), { accountId: id });
      }
    }
  }

  /** One that cannot be opened is not renewed, and so is tried again when its lease has run out. */
  private async start(row: ChatAccount, trusted: number): Promise<void> {
    try {
      const account = new HeldAccount(row, await this.platforms.openStored(row), this.db);
      account.trustUntil(trusted);
      this.held.get(row.id)?.account.end();
      this.held.set(row.id, this.sessions.start(account));
      this.log.info('listening to a chat account', { accountId: row.id, botId: row.botId });
    } catch (error) {
      this.log.error('a chat account could not be opened', { accountId: row.id, error });
      if (!(error instanceof RoostError)) return;
      const data = { status: 'blocked', problem: problemOf(error) };
      await this.db.run(row.workspaceId, (tx) => tx.chatAccount.updateMany({ where: { id: row.id }, data }));
    }
  }
}

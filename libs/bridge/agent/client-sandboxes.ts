import { z } from 'zod';
import { isPaused, requireUnpaused } from '#approvals';
import { conflict, unavailable } from '#errors';
import { type HeldBot, type ShutdownStep, shutdownSteps, WorkerPresence } from '#leases';
import { Extends, Log, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { AgentPlans } from '#runs';
import { BotSandboxes, type OpenTools } from '#toolsets';
import { accessEnded, seatStands } from '../clients/seats.ts';
import type { SeatRef } from './calls.ts';

const Idle = z.object({ ROOST_MCP_IDLE_SECONDS: z.coerce.number().min(0).default(1800) });
const MAX_SANDBOXES_PER_BOT = 8;
/** A background process keeps an unused sandbox, up to this many times the idle limit. */
const BACKGROUND_FACTOR = 8;

interface Held {
  bot: HeldBot;
  seat: SeatRef;
  opened: Promise<OpenTools>;
  calls: number;
  usedAt: number;
}

/** One lasting sandbox for each seat that uses the bot's tools. */
@Extends(sweeps)
@Extends(shutdownSteps)
export class ClientSandboxes implements Sweep, ShutdownStep {
  readonly everyMs = 5000;
  private readonly held = new Map<string, Held>();
  private readonly idleMs: number;

  constructor(
    private readonly sandboxes: BotSandboxes,
    private readonly plans: AgentPlans,
    private readonly presence: WorkerPresence,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.idleMs = settings.read(Idle).ROOST_MCP_IDLE_SECONDS * 1000;
  }

  async use<T>(bot: HeldBot, seat: SeatRef, work: (open: OpenTools) => Promise<T>): Promise<T> {
    if (!(await bot.fenced((tx) => seatStands(tx, seat)))) throw accessEnded();
    await requireUnpaused(bot);
    await this.closeIfOutdated(bot, seat);
    const held = this.held.get(seat.id) ?? this.open(bot, seat);
    held.calls += 1;
    try {
      return await work(await held.opened);
    } finally {
      held.calls -= 1;
      held.usedAt = performance.now();
    }
  }

  /** Ends the sandboxes, of one bot or of all, that are idle or no longer allowed. */
  async sweep(only?: HeldBot): Promise<void> {
    const closings = this.of(only).map(async (held) => {
      const { bot, seat } = held;
      const allowed = await bot.fenced(
        async (tx) => (await seatStands(tx, seat)) && !(await isPaused(tx, bot.botId)),
      );
      if (!allowed || (await this.isIdle(held))) await this.close(held);
    });
    for (const result of await Promise.allSettled(closings))
      if (result.status === 'rejected')
        this.log.warn("a client's sandbox was not checked", { error: result.reason });
  }

  async finishWork(): Promise<void> {
    await Promise.all([...this.held.values()].map((held) => this.close(held)));
  }

  private of(bot: HeldBot | undefined): Held[] {
    return [...this.held.values()].filter((held) => !bot || held.bot.botId === bot.botId);
  }

  /** A change to the bot applies from the next call, even if that ends one that is running: it may be a removal. */
  private async closeIfOutdated(bot: HeldBot, seat: SeatRef): Promise<void> {
    const held = this.held.get(seat.id);
    if (
      held &&
      (held.bot !== bot || (await held.opened).planDigest !== (await this.plans.of(bot)).firmDigest)
    )
      await this.close(held);
  }

  private open(bot: HeldBot, seat: SeatRef): Held {
    if (this.presence.draining)
      throw unavailable('worker_stopping', "This bot's worker is stopping.", 'Try again in a moment.');
    const others = this.of(bot);
    if (others.length >= MAX_SANDBOXES_PER_BOT) {
      const [oldest] = others.filter(({ calls }) => calls === 0).sort((a, b) => a.usedAt - b.usedAt);
      if (!oldest)
        throw conflict(
          'too_many_sandboxes',
          `${MAX_SANDBOXES_PER_BOT} clients are using this bot's tools.`,
          'Wait for one to finish.',
        );
      this.log.background("closing a client's sandbox", this.close(oldest));
    }
    const opened = this.sandboxes.openTools(bot).then((open) => {
      Object.assign(open.caller, { clientId: seat.clientId });
      return open;
    });
    const held = { bot, seat, opened, calls: 0, usedAt: performance.now() };
    this.held.set(seat.id, held);
    const forget = (): void => this.forget(held);
    opened.then(({ tools }) => tools.exited).then(forget, forget);
    return held;
  }

  private async isIdle(held: Held): Promise<boolean> {
    const unusedFor = (limit: number): boolean =>
      held.calls === 0 && performance.now() - held.usedAt >= limit;
    if (!unusedFor(this.idleMs)) return false;
    const busy = (await held.opened).tools.hasBackgroundWork();
    return unusedFor(this.idleMs * (busy ? BACKGROUND_FACTOR : 1));
  }

  private async close(held: Held): Promise<void> {
    this.forget(held);
    await (await held.opened.catch(() => undefined))?.tools.close();
  }

  private forget(held: Held): void {
    if (this.held.get(held.seat.id) === held) this.held.delete(held.seat.id);
  }
}

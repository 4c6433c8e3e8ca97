import { once } from 'node:events';
import type { CurrentRun } from '#helper';
import { type BotCallHandler, botCallHandlers, type HeldBot, type LeaseHook, leaseHooks } from '#leases';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { type EndedRun, type RunObserver, runObservers, type TurnHook, turnHooks } from '#runs';
import { saveHome } from '../home-calls.ts';
import { HomeLimits } from '../home-limits.ts';
import { Knowledge } from './knowledge.ts';
import { LocalCopies } from './local-copies.ts';
import { OpenHomes } from './open-homes.ts';
import { Snapshots } from './snapshots.ts';

/** After a run without tools only Hermes's history is new, which the transcript can stand in for. Waiting keeps
 * snapshots out of a burst of wakes, and lets one serve several turns. */
const QUIET_RUN_DELAY_MS = 15_000;

/** When a home is restored and saved. */
@Extends(leaseHooks)
@Extends(runObservers)
@Extends(turnHooks)
export class HomeLifecycle implements LeaseHook, RunObserver, TurnHook {
  constructor(
    private readonly homes: OpenHomes,
    private readonly copies: LocalCopies,
    private readonly snapshots: Snapshots,
    private readonly knowledge: Knowledge,
    private readonly limits: HomeLimits,
  ) {}

  acquired(bot: HeldBot): Promise<void> {
    return this.copies.inTurn(bot.botId, () => this.homes.open(bot));
  }

  async releasing(bot: HeldBot): Promise<void> {
    const home = this.homes.find(bot);
    if (home) await this.snapshots.saveQuietly(home);
  }

  async beforeTurn(bot: HeldBot, run: CurrentRun): Promise<string[]> {
    const home = this.homes.of(bot);
    run.signal.throwIfAborted();
    await Promise.race([home.beforeTurn, once(run.signal, 'abort')]);
    if (!this.limits.refusal(home.usage)) return [];
    // Room may have been made since, over SSH.
    await this.snapshots.save(home);
    const refusal = this.limits.refusal(home.usage);
    if (refusal) throw refusal;
    return [];
  }

  /** It keeps no lease, because giving one back waits for a snapshot anyway. */
  ended(bot: HeldBot, run: EndedRun): Promise<void> {
    const home = this.homes.find(bot);
    if (home && run.parts.some(({ type }) => type === 'tool')) {
      home.holdTurnsUntil(this.knowledge.check(home));
      void this.snapshots.saveQuietly(home);
    } else if (home) {
      home.saveTimer ??= setTimeout(() => void this.snapshots.saveQuietly(home), QUIET_RUN_DELAY_MS).unref();
    }
    return Promise.resolve();
  }
}

/** For what changes between runs: Hermes's memory reviews, background processes and shells. */
@Extends(sweeps)
export class HeldHomeSweep implements Sweep {
  readonly everyMs = 60_000;

  constructor(
    private readonly homes: OpenHomes,
    private readonly snapshots: Snapshots,
  ) {}

  async sweep(): Promise<void> {
    for (const home of this.homes.all()) await this.snapshots.saveQuietly(home);
  }
}

@Extends(botCallHandlers)
export class SaveHandler implements BotCallHandler<null, null> {
  readonly call = saveHome;

  constructor(
    private readonly homes: OpenHomes,
    private readonly snapshots: Snapshots,
  ) {}

  async handle(bot: HeldBot): Promise<null> {
    await this.snapshots.save(this.homes.of(bot));
    return null;
  }
}

import { z } from 'zod';
import { RoostError, unavailable } from '#errors';
import { type HeldBot, type LeaseHook, leaseHooks } from '#leases';
import { Extends, Settings } from '#platform';
import { outcomeOf } from './active-run.ts';
import { RunDispatcher } from './run-dispatcher.ts';

const WaitSettings = z.object({ ROOST_RESTORE_WAIT_SECONDS: z.coerce.number().min(0).default(30) });

/** Messages wait a while for a bot that cannot be made ready, as when its store restarts. Then they say why they failed. */
@Extends(leaseHooks)
export class UnreadyBots implements LeaseHook {
  private readonly waitMs: number;

  constructor(
    private readonly dispatcher: RunDispatcher,
    settings: Settings,
  ) {
    this.waitMs = settings.read(WaitSettings).ROOST_RESTORE_WAIT_SECONDS * 1000;
  }

  async refused(bot: HeldBot, error: unknown): Promise<void> {
    const reason =
      error instanceof RoostError
        ? error
        : unavailable(
            'worker_failed',
            "This bot's worker could not get it ready.",
            "Ask the operator to look at the worker's log.",
          );
    const where = {
      botId: bot.botId,
      finishedAt: null,
      createdAt: { lte: new Date(Date.now() - this.waitMs) },
    };
    for (const { id } of await bot.fenced((tx) => tx.run.findMany({ where, select: { id: true } }))) {
      await this.dispatcher.endUnattended(bot, id, outcomeOf('failed', reason));
    }
  }
}

import { Injectable } from '@nestjs/common';
import { BotChanges, sleepBot } from '#bots';
import { type MessageCheck, messageChecks, RunQueue } from '#conversations';
import { TenantDb, type Tx } from '#db';
import { conflict } from '#errors';
import { BotLink, type BotRef, type HeldBot } from '#leases';
import { Extends, Log } from '#platform';
import { type TurnHook, turnHooks } from '#runs';

export async function isPaused(tx: Tx, botId: string): Promise<boolean> {
  return (await tx.botPause.count({ where: { botId } })) > 0;
}

const loadPaused = (tx: Tx, { botId }: BotRef): Promise<boolean> => isPaused(tx, botId);

function refuseIf(paused: boolean): void {
  if (paused)
    throw conflict(
      'bot_paused',
      'This bot is paused.',
      'Its owner can resume it in its settings, or with `roost resume`.',
    );
}

/** From the policy cache, so cheap enough for every call. */
export async function requireUnpaused(bot: HeldBot): Promise<void> {
  refuseIf(await bot.cached(loadPaused));
}

@Injectable()
export class PauseSwitch {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly queue: RunQueue,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  isPaused({ workspaceId, botId }: BotRef): Promise<boolean> {
    return this.db.run(workspaceId, (tx) => isPaused(tx, botId));
  }

  /** When it resolves, calls are refused, runs are cancelled and the sandboxes are gone. */
  async pause({ workspaceId, botId }: BotRef): Promise<void> {
    const bot = { workspaceId, botId };
    const dispatch = await this.changes.commit(workspaceId, async (tx, affects) => {
      await tx.botPause.createMany({ data: bot, skipDuplicates: true });
      affects(botId);
      return this.queue.stop(tx, bot);
    });
    dispatch();
    // The pause is stored, and a worker that cannot be reached finds it at its next heartbeat.
    await this.link
      .callIfHeld(bot, sleepBot, null)
      .catch((error: unknown) => this.log.warn('a paused bot was not put to sleep', { botId, error }));
  }

  async resume({ workspaceId, botId }: BotRef): Promise<void> {
    await this.changes.commit(workspaceId, async (tx, affects) => {
      await tx.botPause.deleteMany({ where: { botId } });
      affects(botId);
    });
  }
}

@Extends(messageChecks)
@Extends(turnHooks)
export class PauseCheck implements MessageCheck, TurnHook {
  async check(tx: Tx, { botId }: BotRef): Promise<void> {
    refuseIf(await isPaused(tx, botId));
  }

  /** For a message that was stored while the pause was being committed. */
  async beforeTurn(bot: HeldBot): Promise<string[]> {
    await requireUnpaused(bot);
    return [];
  }
}

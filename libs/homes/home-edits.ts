import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import { type BotHome, HermesHost } from '#hermes';
import type { HeldBot } from '#leases';

/** The one way in which a person's edits change a home. It runs on the bot's worker. */
@Injectable()
export class HomeEdits {
  constructor(
    private readonly host: HermesHost,
    private readonly changes: BotChanges,
  ) {}

  /** `summary` is the edit's title, such as "Installed the skill pdf". The next message sees the result. */
  async apply<T>(bot: HeldBot, _summary: string, work: (home: BotHome) => Promise<T>): Promise<T> {
    const { workspaceId, botId } = bot;
    const result = await work(this.host.home(botId));
    const knowledge = randomUUID();
    await bot.fenced(async (tx) => {
      await tx.botHome.upsert({
        where: { botId },
        create: { workspaceId, botId, knowledge },
        update: { knowledge },
      });
      await this.changes.raiseRevision(tx, [botId]);
    });
    await bot.fenced(() => Promise.resolve());
    return result;
  }
}

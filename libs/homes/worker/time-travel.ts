import { Injectable } from '@nestjs/common';
import type { Area, FileDiff } from '#contracts/homes';
import { notFound } from '#errors';
import type { HeldBot } from '#leases';
import { BotControl } from '#runs';
import type { Snapshot } from '../engine/manifest.ts';
import { HomeLimits } from '../home-limits.ts';
import { DeletedConversations } from './deleted-conversations.ts';
import { Engine } from './engine.ts';
import { HomeEdits } from './home-edits.ts';
import { LocalCopies } from './local-copies.ts';
import type { OpenHome } from './open-home.ts';
import { OpenHomes } from './open-homes.ts';
import { Snapshots } from './snapshots.ts';

interface Change {
  area: Area;
  before: Snapshot | null;
  after: Snapshot;
}

/** Shows and takes back the changes in a bot's timeline. */
@Injectable()
export class TimeTravel {
  constructor(
    private readonly homes: OpenHomes,
    private readonly copies: LocalCopies,
    private readonly snapshots: Snapshots,
    private readonly edits: HomeEdits,
    private readonly engine: Engine,
    private readonly limits: HomeLimits,
    private readonly control: BotControl,
    private readonly deleted: DeletedConversations,
  ) {}

  async diff(bot: HeldBot, changeId: string): Promise<FileDiff[]> {
    const { area, ...snapshots } = await changeOf(bot, changeId);
    return this.engine.run(this.homes.of(bot), 'showDiff', {
      ...snapshots,
      area: area === 'everything' ? undefined : area,
    });
  }

  async undo(bot: HeldBot, changeId: string, force: boolean): Promise<void> {
    const home = this.homes.of(bot);
    const { area } = await changeOf(bot, changeId);
    if (area === 'everything') await this.restoreBefore(bot, changeId, 'Undid a restore');
    else {
      await this.edits.apply(bot, `Undid a change to ${area}`, async () => {
        this.limits.requireSaved(home.usage);
        // Read again, now that the collector cannot remove it.
        await this.engine.run(home, 'undo', {
          ...(await changeOf(bot, changeId)),
          area,
          current: home.snapshot,
          force,
        });
      });
    }
    await bot.fenced((tx) => tx.homeChange.updateMany({ where: { id: changeId }, data: { undone: true } }));
  }

  /** Stops the bot, and puts its whole home back as it was just before a change. New messages wait meanwhile. */
  restoreBefore(
    bot: HeldBot,
    changeId: string,
    summary = 'Restored the bot to an earlier point',
  ): Promise<void> {
    const home = this.homes.of(bot);
    const restoring = this.control.sleep(bot).then(() =>
      this.copies.inTurn(bot.botId, async () => {
        const { before } = await changeOf(bot, changeId);
        await this.snapshots.saveInTurn(home);
        this.limits.requireSaved(home.usage);
        await this.replace(home, before);
        await this.deleted.forgetInTurn(bot);
        await this.snapshots.saveInTurn(home, { summary, asRestore: true });
      }),
    );
    home.holdTurnsUntil(restoring);
    return restoring;
  }

  /** If this is cut short, the copy has no label, so the next lease starts again from the snapshot before it. */
  private async replace(home: OpenHome, to: Snapshot | null): Promise<void> {
    const { bot } = home;
    await this.copies.unlabel(bot.botId);
    await this.engine.run(home, 'restore', { from: home.snapshot, to }).catch((error: unknown) => {
      home.abandon();
      throw error;
    });
    await this.copies.label(bot.botId, home);
  }
}

async function changeOf(bot: HeldBot, id: string): Promise<Change> {
  const change = await bot.fenced((tx) =>
    tx.homeChange.findFirst({
      where: { id, botId: bot.botId },
      select: { area: true, before: true, after: true },
    }),
  );
  if (!change) throw notFound('change');
  return change as Change;
}

import { mkdtemp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { type BotHome, HermesHost } from '#hermes';
import type { HeldBot } from '#leases';
import { ConfinedFolder, giveToSandboxUser } from '#sandbox';
import { HomeLimits } from '../home-limits.ts';
import { Engine } from './engine.ts';
import { LocalCopies } from './local-copies.ts';
import { OpenHomes } from './open-homes.ts';
import { Snapshots } from './snapshots.ts';

/** The one way in which a person's edits change a home. It runs on the bot's worker. */
@Injectable()
export class HomeEdits {
  private readonly uploads = new WeakMap<HeldBot, number>();

  constructor(
    private readonly host: HermesHost,
    private readonly homes: OpenHomes,
    private readonly copies: LocalCopies,
    private readonly snapshots: Snapshots,
    private readonly limits: HomeLimits,
    private readonly engine: Engine,
  ) {}

  /**
   * `summary` is the edit's title in the timeline, such as "Installed the skill pdf". When this resolves the edit is
   * saved, and the next message sees it. The bot's snapshots wait for `work`, which must not call this again.
   */
  apply<T>(bot: HeldBot, summary: string, work: (home: BotHome) => Promise<T>): Promise<T> {
    const home = this.homes.of(bot);
    return this.copies.inTurn(bot.botId, async () => {
      // What the bot did before is not part of this edit, and must not be undone with it.
      await this.snapshots.saveInTurn(home);
      // It may have been deleted while this waited.
      this.homes.of(bot);
      try {
        return await work(this.host.home(bot.botId));
      } finally {
        await this.snapshots.saveInTurn(home, { summary });
      }
    });
  }

  /** Throws unless that much more fits, going by the last snapshot. */
  requireRoom(bot: HeldBot, bytes: number): void {
    if (this.homes.of(bot).usage.bytes + bytes > this.limits.quota.bytes) throw this.limits.noRoom();
  }

  /** A private folder on the homes' disk, for receiving or unpacking something before an edit. */
  async withScratch<T>(work: (folder: ConfinedFolder) => Promise<T>): Promise<T> {
    const folder = await mkdtemp(join(this.engine.scratchFolder, 'edit-'));
    try {
      await giveToSandboxUser(folder);
      return await work(new ConfinedFolder(folder));
    } finally {
      await new ConfinedFolder(this.engine.scratchFolder).remove(basename(folder));
    }
  }

  /** Passes an upload on, and fails it once the bot's uploads together are more than it has room for. */
  async *fitting(bot: HeldBot, upload: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const receiving = (more: number): number => {
      const total = (this.uploads.get(bot) ?? 0) + more;
      this.uploads.set(bot, total);
      return total;
    };
    let bytes = 0;
    try {
      for await (const piece of upload) {
        bytes += piece.length;
        this.requireRoom(bot, receiving(piece.length));
        yield piece;
      }
    } finally {
      receiving(-bytes);
    }
  }
}

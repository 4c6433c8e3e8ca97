import { randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { StoredHome, Tx } from '#db';
import { notFound } from '#errors';
import { HermesHost } from '#hermes';
import type { BotRef, HeldBot } from '#leases';
import { Log, SecretBox, type SecretContext } from '#platform';
import { Engine } from './engine.ts';
import { LocalCopies } from './local-copies.ts';
import { OpenHome } from './open-home.ts';

const keyContext = ({ workspaceId, botId }: BotRef): SecretContext => ({
  workspaceId,
  record: `home:${botId}`,
});

/** The homes of the bots that this worker holds. */
@Injectable()
export class OpenHomes {
  private readonly homes = new Map<HeldBot, OpenHome>();

  constructor(
    private readonly copies: LocalCopies,
    private readonly engine: Engine,
    private readonly host: HermesHost,
    private readonly secrets: SecretBox,
    private readonly log: Log,
  ) {}

  /** Undefined for a deleted bot, and once the lease has ended. */
  find(bot: HeldBot): OpenHome | undefined {
    const home = this.homes.get(bot);
    return home?.abandoned ? undefined : home;
  }

  of(bot: HeldBot): OpenHome {
    bot.requireCurrent();
    const home = this.find(bot);
    if (!home) throw notFound('bot');
    return home;
  }

  all(): OpenHome[] {
    return [...this.homes.values()];
  }

  /** Makes sure that this worker's copy is no older than the latest snapshot. If it cannot, the bot does not run. */
  async open(bot: HeldBot): Promise<void> {
    const { botId } = bot;
    const row = await bot.fenced((tx) => this.rowOf(tx, bot));
    if (!row) return;
    const label = await this.copies.labelOf(botId);
    // The folder may be gone while its label is not, and an empty one is about to take its place.
    if (!label) await this.copies.unlabel(botId);
    const isCurrent = label?.copyId === row.copyId && label.generation >= row.generation;
    const key = this.secrets.open(row.sealedKey, keyContext(bot));
    const home = new OpenHome(bot, key, isCurrent ? label.copyId : randomUUID(), row);
    if (!isCurrent) await this.restore(home);
    bot.requireCurrent();
    this.homes.set(bot, home);
    bot.signal.addEventListener('abort', () => {
      clearTimeout(home.saveTimer);
      this.homes.delete(bot);
    });
  }

  private async restore(home: OpenHome): Promise<void> {
    const { bot, snapshot, copyId } = home;
    const { botId } = bot;
    if (snapshot) {
      // Even an old copy is worth keeping while the store does not answer.
      await this.engine.run(home, 'packsOf', snapshot);
      await this.copies.unlabel(botId);
      await this.host.removeHome(botId);
      await this.engine.run(home, 'restore', { from: null, to: snapshot }).catch(async (error: unknown) => {
        this.log.warn('a home could not be restored', { botId, error });
        await this.copies.discard(botId);
        throw error;
      });
      this.log.info('a home was restored', { botId });
    }
    this.host.home(botId);
    await this.copies.label(botId, home);
    await bot.fenced((tx) =>
      tx.storedHome.update({ where: { botId }, data: { copyId }, select: { botId: true } }),
    );
  }

  private async rowOf(tx: Tx, bot: HeldBot): Promise<StoredHome | undefined> {
    const { workspaceId, botId } = bot;
    if (!(await tx.bot.count({ where: { id: botId, deletedAt: null } }))) return undefined;
    const row = await tx.storedHome.findUnique({ where: { botId } });
    if (row) return row;
    const sealedKey = this.secrets.seal(randomBytes(32).toString('base64'), keyContext(bot));
    return tx.storedHome.create({ data: { workspaceId, botId, sealedKey } });
  }
}

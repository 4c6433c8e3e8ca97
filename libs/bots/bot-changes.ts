import { Injectable } from '@nestjs/common';
import { TenantDb, type Tx } from '#db';
import { type BotCallHandler, botCallHandlers, BotLink, type HeldBot } from '#leases';
import { Extends, Log } from '#platform';
import { noticeChange } from './bot-calls.ts';

const NOTICE_TIMEOUT_MS = 5000;

/** How any change to what a bot is or may do reaches its worker. */
@Injectable()
export class BotChanges {
  constructor(
    private readonly db: TenantDb,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  /**
   * A tenant transaction in which `work` names the bots that it affects. When it resolves, their workers
   * have dropped what they cached, so a removal already binds.
   */
  async commit<T>(
    workspaceId: string,
    work: (tx: Tx, affects: (...botIds: string[]) => void) => Promise<T>,
  ): Promise<T> {
    const affected = new Set<string>();
    const result = await this.db.run(workspaceId, async (tx) => {
      const value = await work(tx, (...botIds) => botIds.forEach((botId) => affected.add(botId)));
      await this.raiseRevision(tx, [...affected]);
      return value;
    });
    await this.announce(workspaceId, [...affected]);
    return result;
  }

  /** For a transaction that someone else opened. Follow it with `announce`. */
  async raiseRevision(tx: Tx, botIds: string[]): Promise<void> {
    if (botIds.length > 0)
      await tx.bot.updateMany({ where: { id: { in: botIds } }, data: { revision: { increment: 1 } } });
  }

  /** A worker that misses this sees the revision at its next write or heartbeat, or loses the lease. */
  async announce(workspaceId: string, botIds: string[]): Promise<void> {
    await Promise.all(
      botIds.map((botId) =>
        this.link
          .callIfHeld({ workspaceId, botId }, noticeChange, null, NOTICE_TIMEOUT_MS)
          .catch((error: unknown) => this.log.warn('a worker missed a change', { botId, error })),
      ),
    );
  }
}

@Extends(botCallHandlers)
export class ChangeListener implements BotCallHandler<null, null> {
  readonly call = noticeChange;
  readonly evenIfBarred = true;

  /** Any fenced transaction reads the revision. */
  handle(bot: HeldBot): Promise<null> {
    return bot.fenced(() => Promise.resolve(null));
  }
}

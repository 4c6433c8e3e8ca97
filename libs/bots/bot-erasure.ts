import { SystemDb } from '#db';
import { type BotCallHandler, botCallHandlers, BotLink, type HeldBot } from '#leases';
import { Extends, extensionPoint, Extensions, Log } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { eraseBot } from './bot-calls.ts';

/** Removes what a deleted bot has outside Postgres. It may be called again after a failure. */
export interface BotEraser {
  erase(bot: HeldBot): Promise<void>;
}

export const botErasers = extensionPoint<BotEraser>();

@Extends(botCallHandlers)
export class BotErasure implements BotCallHandler<null, null> {
  readonly call = eraseBot;

  constructor(private readonly extensions: Extensions) {}

  async handle(bot: HeldBot): Promise<null> {
    const deleted = { id: bot.botId, deletedAt: { not: null } };
    if (!(await bot.fenced((tx) => tx.bot.count({ where: deleted })))) return null;
    for (const eraser of this.extensions.of(botErasers)) await eraser.erase(bot);
    await bot.fenced((tx) => tx.bot.deleteMany({ where: deleted }));
    bot.end();
    return null;
  }
}

/** Finishes deletions that found no worker, or whose worker died. */
@Extends(sweeps)
export class ErasureSweep implements Sweep {
  readonly everyMs = 30_000;

  constructor(
    private readonly db: SystemDb,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    const bots = await this.db.across('bot erasure', (tx) =>
      tx.bot.findMany({
        where: { deletedAt: { not: null } },
        select: { id: true, workspaceId: true },
        take: 100,
      }),
    );
    await requestErasure(bots, this.link, this.log);
  }
}

/** Never rejects: what fails is left to the sweep. */
export async function requestErasure(
  bots: { id: string; workspaceId: string }[],
  link: BotLink,
  log: Log,
): Promise<void> {
  for (const { id: botId, workspaceId } of bots) {
    await link
      .call({ workspaceId, botId }, eraseBot, null)
      .catch((error: unknown) => log.warn('a deleted bot is not erased yet', { botId, error }));
  }
}

import { forgetConversation } from '#bots';
import type { Tx } from '#db';
import { forgetSessions, HermesHost } from '#hermes';
import { type BotCallHandler, botCallHandlers, type BotRef, type HeldBot } from '#leases';
import { Extends, Log } from '#platform';
import { BotControl } from './bot-control.ts';
import { markedConversations, readHistoryMark, removeHistoryMark } from './history-mark.ts';
import { type TurnHook, turnHooks } from './hooks.ts';

const loadDeleted = async (tx: Tx, { botId }: BotRef): Promise<string[]> =>
  (await tx.deletedConversation.findMany({ where: { botId }, select: { id: true } })).map(({ id }) => id);

/**
 * Takes deleted conversations out of Hermes's own history, where the bot could search them. A conversation's mark goes
 * last and travels with that history, so a crash or a restore that brings one back also shows that it is to go again.
 */
@Extends(botCallHandlers)
@Extends(turnHooks)
export class DeletedConversations implements BotCallHandler<{ conversationId: string }, null>, TurnHook {
  readonly call = forgetConversation;
  readonly answersOnceReleased = true;
  readonly evenIfBarred = true;
  private readonly done = new WeakMap<string[], Promise<void>>();

  constructor(
    private readonly host: HermesHost,
    private readonly control: BotControl,
    private readonly log: Log,
  ) {}

  async handle(bot: HeldBot, { conversationId }: { conversationId: string }): Promise<null> {
    await this.control.sleep(bot, conversationId);
    await this.forgetOnce(bot);
    return null;
  }

  /** For a deletion that reached no worker. */
  async beforeTurn(bot: HeldBot): Promise<string[]> {
    await this.forgetOnce(bot);
    return [];
  }

  /** For a home that has been put back to an earlier state. */
  async forgetAgain(bot: HeldBot): Promise<void> {
    await this.forget(bot, await bot.cached(loadDeleted));
  }

  private async forgetOnce(bot: HeldBot): Promise<void> {
    const deleted = await bot.cached(loadDeleted);
    if (!this.done.has(deleted)) this.done.set(deleted, this.forget(bot, deleted));
    await this.done.get(deleted);
  }

  /** Never rejects: a damaged history must not stop the bot, and the next lease tries again. */
  private async forget(bot: HeldBot, deleted: string[]): Promise<void> {
    if (deleted.length === 0) return;
    try {
      const home = this.host.home(bot.botId);
      const left = [...(await markedConversations(home)).intersection(new Set(deleted))];
      if (left.length === 0) return;
      const sessionIds: string[] = [];
      for (const id of left) {
        await this.control.sleep(bot, id);
        const mark = await readHistoryMark(home, id);
        if (mark) sessionIds.push(mark.sessionId);
      }
      await forgetSessions(this.host.agentPrefix, home, sessionIds);
      for (const id of left) await removeHistoryMark(home, id);
    } catch (error) {
      this.log.warn("a deleted conversation is still in Hermes's history", { botId: bot.botId, error });
    }
  }
}

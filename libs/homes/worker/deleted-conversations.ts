import { once } from 'node:events';
import { forgetConversation } from '#bots';
import type { Tx } from '#db';
import type { CurrentRun } from '#helper';
import { forgetSessions, HermesHost } from '#hermes';
import { type BotCallHandler, botCallHandlers, type BotRef, type HeldBot } from '#leases';
import { Extends, Log } from '#platform';
import {
  BotControl,
  markedConversations,
  readHistoryMark,
  removeHistoryMark,
  type TurnHook,
  turnHooks,
} from '#runs';
import { LocalCopies } from './local-copies.ts';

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
    private readonly copies: LocalCopies,
    private readonly log: Log,
  ) {}

  async handle(bot: HeldBot, { conversationId }: { conversationId: string }): Promise<null> {
    await this.control.sleep(bot, conversationId);
    await this.forgetOnce(bot);
    return null;
  }

  /** For a deletion that reached no worker. */
  async beforeTurn(bot: HeldBot, run: CurrentRun): Promise<string[]> {
    run.signal.throwIfAborted();
    // If this run's own conversation is among them, the forgetting waits for it to end.
    await Promise.race([this.forgetOnce(bot), once(run.signal, 'abort')]);
    return [];
  }

  /** For a caller that has the bot's turn. It never rejects: a damaged history must not stop the bot. */
  async forgetInTurn(bot: HeldBot): Promise<void> {
    try {
      const left = await this.left(bot);
      if (left.length === 0) return;
      const home = this.host.home(bot.botId);
      const sessionIds: string[] = [];
      for (const id of left) {
        const mark = await readHistoryMark(home, id);
        if (mark) sessionIds.push(mark.sessionId);
      }
      await forgetSessions(this.host.agentPrefix, home, sessionIds);
      for (const id of left) await removeHistoryMark(home, id);
    } catch (error) {
      this.complain(bot, error);
    }
  }

  /** Once for each revision of the bot, which a deletion raises. */
  private async forgetOnce(bot: HeldBot): Promise<void> {
    const deleted = await bot.cached(loadDeleted);
    if (!this.done.has(deleted))
      this.done.set(
        deleted,
        this.forget(bot).catch((error: unknown) => this.complain(bot, error)),
      );
    await this.done.get(deleted);
  }

  private async forget(bot: HeldBot): Promise<void> {
    const left = await this.left(bot);
    for (const id of left) await this.control.sleep(bot, id);
    if (left.length > 0) await this.copies.inTurn(bot.botId, () => this.forgetInTurn(bot));
  }

  private async left(bot: HeldBot): Promise<string[]> {
    const deleted = await bot.cached(loadDeleted);
    if (deleted.length === 0) return [];
    const marked = await markedConversations(this.host.home(bot.botId));
    return deleted.filter((id) => marked.has(id));
  }

  private complain({ botId }: HeldBot, error: unknown): void {
    this.log.warn("a deleted conversation is still in Hermes's history", { botId, error });
  }
}

import { BotConnections } from '#connections';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type TurnHook, turnHooks } from '#runs';

/** Tells a bot that has several accounts on one app which tools act as which. */
@Extends(turnHooks)
export class AccountNotes implements TurnHook {
  constructor(private readonly connections: BotConnections) {}

  async beforeTurn(bot: HeldBot): Promise<string[]> {
    const usable = [...(await this.connections.of(bot)).values()].filter(({ tools }) => tools.size > 0);
    const byApp = Map.groupBy(
      usable.map(({ connection }) => connection),
      ({ catalogEntry, id }) => catalogEntry ?? id,
    );
    return [...byApp.values()]
      .filter((connections) => connections.length > 1)
      .flat()
      .filter(({ account }) => account)
      .map(
        ({ alias, account }) => `The tools mcp__${alias}__* act as the account ${JSON.stringify(account)}.`,
      );
  }
}

import { type MemberDeparture, memberDepartures } from '#accounts';
import type { Tx } from '#db';
import { Extends } from '#platform';
import { BotService } from './bot.service.ts';

/** A bot is private to its owner, so nobody could reach or stop one whose owner has left. */
@Extends(memberDepartures)
export class BotDeparture implements MemberDeparture {
  constructor(private readonly bots: BotService) {}

  departed(tx: Tx, workspaceId: string, userId: string): Promise<() => Promise<void>> {
    return this.bots.markDeleted(tx, { workspaceId, ownerId: userId });
  }
}

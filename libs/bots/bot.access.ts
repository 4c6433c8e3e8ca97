import type { Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';

export async function relationToBot(tx: Tx, userId: string, botId: string): Promise<Relation | undefined> {
  const [bot] = await tx.$queryRaw<{ mine: boolean }[]>`
    SELECT owner_id = ${userId}::uuid AS mine FROM bots b
    WHERE id = ${botId}::uuid AND deleted_at IS NULL AND (owner_id = ${userId}::uuid
      OR EXISTS (SELECT FROM bot_shares WHERE bot_id = b.id AND user_id = ${userId}::uuid))`;
  return bot && (bot.mine ? 'owner' : 'viewer');
}

@Extends(resourceAccess)
export class BotAccess implements ResourceAccess {
  readonly param = 'botId';
  readonly noun = 'bot';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationToBot(tx, member.userId, id);
  }
}

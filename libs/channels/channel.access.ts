import { Prisma, type Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';

/** Only a bot's owner sees its accounts, chats and outbox. */
async function relationTo(tx: Tx, { userId }: Member, accountId: Prisma.Sql): Promise<Relation | undefined> {
  const owned = await tx.$queryRaw<unknown[]>`
    SELECT 1 AS owned FROM chat_accounts a JOIN bots b ON b.id = a.bot_id
    WHERE a.id = ${accountId} AND b.deleted_at IS NULL AND b.owner_id = ${userId}::uuid`;
  return owned.length > 0 ? 'owner' : undefined;
}

@Extends(resourceAccess)
export class ChannelAccess implements ResourceAccess {
  readonly param = 'channelId';
  readonly noun = 'channel';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(tx, member, Prisma.sql`${id}::uuid`);
  }
}

@Extends(resourceAccess)
export class ChatAccess implements ResourceAccess {
  readonly param = 'chatId';
  readonly noun = 'chat';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(tx, member, Prisma.sql`(SELECT account_id FROM chats WHERE id = ${id}::uuid)`);
  }
}

@Extends(resourceAccess)
export class OutboxAccess implements ResourceAccess {
  readonly param = 'outboxMessageId';
  readonly noun = 'message';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(tx, member, Prisma.sql`(SELECT account_id FROM chat_outbox WHERE id = ${id}::uuid)`);
  }
}

import { Prisma, type Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';

/** A bot's owner sees all its conversations. Someone it is shared with sees those that they started. */
async function relationTo(
  tx: Tx,
  { userId }: Member,
  conversationId: Prisma.Sql,
): Promise<Relation | undefined> {
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 AS found FROM conversations c JOIN bots b ON b.id = c.bot_id
    WHERE c.id = ${conversationId} AND b.deleted_at IS NULL AND (b.owner_id = ${userId}::uuid OR (
      c.starter_id = ${userId}::uuid
      AND EXISTS (SELECT FROM bot_shares WHERE bot_id = b.id AND user_id = ${userId}::uuid)))`;
  return rows.length > 0 ? 'owner' : undefined;
}

@Extends(resourceAccess)
export class ConversationAccess implements ResourceAccess {
  readonly param = 'conversationId';
  readonly noun = 'conversation';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(tx, member, Prisma.sql`${id}::uuid`);
  }
}

@Extends(resourceAccess)
export class RunAccess implements ResourceAccess {
  readonly param = 'runId';
  readonly noun = 'run';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(tx, member, Prisma.sql`(SELECT conversation_id FROM runs WHERE id = ${id}::uuid)`);
  }
}

@Extends(resourceAccess)
export class AttachmentAccess implements ResourceAccess {
  readonly param = 'attachmentId';
  readonly noun = 'file';

  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    return relationTo(
      tx,
      member,
      Prisma.sql`(SELECT conversation_id FROM attachments WHERE id = ${id}::uuid)`,
    );
  }
}

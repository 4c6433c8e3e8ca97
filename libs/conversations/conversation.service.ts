import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { forgetConversation } from '#bots';
import type { Conversation, ConversationQuery } from '#contracts/conversations';
import { type Conversation as ConversationRow, type Page, Prisma, TenantDb, type Tx } from '#db';
import type { Member } from '#http';
import { BotLink } from '#leases';
import { Log } from '#platform';
import { ConversationFeed } from './conversation-feed.ts';
import { toConversation } from './run-view.ts';
import { indexWords, matching } from './search.ts';

type NewConversation = Pick<ConversationRow, 'workspaceId' | 'botId' | 'starterId' | 'source'> & {
  title?: string;
};

@Injectable()
export class ConversationService {
  constructor(
    private readonly db: TenantDb,
    private readonly feed: ConversationFeed,
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  async list(
    { workspaceId, userId }: Member,
    botId: string,
    query: ConversationQuery,
  ): Promise<Page<Conversation>> {
    const after = query.cursor ? Prisma.sql`c.activity_id < ${query.cursor}::uuid` : Prisma.sql`true`;
    // Each run of a schedule has a conversation of its own, which its history and a search lead to.
    const listed = query.search?.trim() ? Prisma.sql`true` : Prisma.sql`c.source <> 'schedule'`;
    const rows = await this.db.run(
      workspaceId,
      (tx) => tx.$queryRaw<ConversationRow[]>`
        SELECT c.id, c.bot_id AS "botId", c.title, c.source, c.activity_id AS "activityId", c.updated_at AS "updatedAt"
        FROM conversations c
        WHERE c.bot_id = ${botId}::uuid AND ${after} AND ${listed} AND ${matching(botId, query.search ?? '')}
          AND ${userId}::uuid IN (c.starter_id, (SELECT owner_id FROM bots WHERE id = ${botId}::uuid))
        ORDER BY c.activity_id DESC LIMIT ${query.limit + 1}`,
    );
    return {
      items: rows.slice(0, query.limit).map(toConversation),
      nextCursor: rows.length > query.limit ? (rows[query.limit - 1]?.activityId ?? null) : null,
    };
  }

  start({ workspaceId, userId }: Member, botId: string, title?: string): Promise<Conversation> {
    return this.db.run(workspaceId, (tx) =>
      this.create(tx, { workspaceId, botId, starterId: userId, source: 'chat', title }),
    );
  }

  /** Without a title, it takes one from its first message. */
  async create(tx: Tx, conversation: NewConversation): Promise<Conversation> {
    const id = newId();
    const row = await tx.conversation.create({ data: { ...conversation, id, activityId: id } });
    if (row.title) await indexWords(tx, row, row.title, true);
    return toConversation(row);
  }

  async show({ workspaceId }: Member, id: string): Promise<Conversation> {
    return toConversation(
      await this.db.run(workspaceId, (tx) => tx.conversation.findUniqueOrThrow({ where: { id } })),
    );
  }

  async rename({ workspaceId }: Member, id: string, title: string): Promise<Conversation> {
    const conversation = await this.db.run(workspaceId, async (tx) => {
      const row = await tx.conversation.update({ where: { id }, data: { title } });
      await indexWords(tx, row, title, true);
      return toConversation(row);
    });
    this.feed.publish(id, { type: 'conversation', conversation });
    return conversation;
  }

  async delete({ workspaceId }: Member, id: string): Promise<void> {
    const { botId, lastSeq } = await this.db.run(workspaceId, async (tx) => {
      const row = await tx.conversation.delete({ where: { id } });
      if (row.lastSeq === 0) return row;
      await tx.deletedConversation.create({ data: { id, workspaceId, botId: row.botId } });
      await tx.bot.updateMany({ where: { id: row.botId }, data: { revision: { increment: 1 } } });
      return row;
    });
    if (lastSeq === 0) return;
    await this.link
      .call({ workspaceId, botId }, forgetConversation, { conversationId: id })
      .catch((error: unknown) =>
        this.log.warn('a deleted conversation is not forgotten yet', { botId, error }),
      );
  }
}

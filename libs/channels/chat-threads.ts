import { Injectable } from '@nestjs/common';
import { ConversationService } from '#conversations';
import type { Tx } from '#db';
import type { Destination } from './chat-directory.ts';

/** Writers to one chat take turns, which orders its outbox and gives each thread one conversation. */
export async function lockChat(tx: Tx, chatId: string): Promise<void> {
  await tx.$queryRaw`SELECT 1 AS locked FROM chats WHERE id = ${chatId}::uuid FOR NO KEY UPDATE`;
}

/** Maps chats and their threads to conversations. */
@Injectable()
export class ChatThreads {
  constructor(private readonly conversations: ConversationService) {}

  /** The id of the conversation that is going on there, which is started if there is none. */
  async conversationAt(tx: Tx, { chat, thread }: Destination): Promise<string> {
    await lockChat(tx, chat.id);
    const current = await tx.chatThread.findFirst({ where: { chatId: chat.id, thread, current: true } });
    if (current) return current.conversationId;

    const { workspaceId } = chat;
    const { botId, platform } = chat.account;
    const { ownerId } = await tx.bot.findUniqueOrThrow({ where: { id: botId }, select: { ownerId: true } });
    const { id } = await this.conversations.create(tx, {
      workspaceId,
      botId,
      starterId: ownerId,
      source: platform,
    });
    await tx.chatThread.create({ data: { conversationId: id, workspaceId, chatId: chat.id, thread } });
    return id;
  }

  /** The next message there starts a new conversation. */
  async leave(tx: Tx, { chat, thread }: Destination): Promise<void> {
    await lockChat(tx, chat.id);
    await tx.chatThread.updateMany({
      where: { chatId: chat.id, thread, current: true },
      data: { current: false },
    });
  }
}

import { firstRunOf } from '#approvals';
import { chatsOfConversations } from '#channels';
import type { Prisma, Tx } from '#db';
import type { Caller } from '#helper';
import { SCHEDULED } from '../schedule-row.ts';

/** What the `cronjob` tool may touch for whoever the bot is answering. */
export interface Reach {
  schedules: Prisma.ScheduleWhereInput;
  /** It may name the bot's other chats, and deliver there. */
  isOwners: boolean;
}

/** A guest or a colleague reaches only the jobs that the bot made and that deliver to them. */
export async function reachOf(tx: Tx, { bot: { botId }, clientId, latestRun }: Caller): Promise<Reach> {
  // The bot's tools give an MCP client no chat platform, so it neither sees nor makes a job that delivers to one.
  if (clientId) return { schedules: { botId, chatTarget: null }, isOwners: false };
  const all = { schedules: { botId }, isOwners: true };
  // Only the owner can open a sandbox that serves no conversation.
  if (!latestRun) return all;
  const only = (which: Reach['schedules']): Reach => ({
    schedules: { botId, madeByBot: true, ...which },
    isOwners: false,
  });

  const { origin, originRef, authorId } = await firstRunOf(tx, latestRun);
  if (origin === SCHEDULED && originRef) {
    const byOwner = await tx.schedule.count({ where: { id: originRef, madeByBot: false } });
    return byOwner ? all : only({ id: originRef });
  }
  if (authorId && (await tx.bot.count({ where: { id: botId, ownerId: authorId } }))) return all;

  const { conversationId } = latestRun;
  const chat = (await chatsOfConversations(tx, [conversationId])).get(conversationId);
  if (chat)
    return only({ OR: [{ chatTarget: chat.target }, { chatTarget: { startsWith: `${chat.target}:` } }] });
  const theirs = await tx.conversation.findMany({
    where: authorId ? { botId, starterId: authorId } : { id: conversationId },
    select: { id: true },
  });
  return only({ chatTarget: null, conversationId: { in: theirs.map(({ id }) => id) } });
}

import type { Chat, Platform } from '#contracts/channels';
import type { Chat as ChatRow, Prisma, Tx } from '#db';
import { RoostError } from '#errors';

export type KnownChat = ChatRow & { account: { platform: string; botId: string } };

/** A chat, and a thread in it: empty for the chat itself. */
export interface Destination {
  chat: KnownChat;
  thread: string;
}

const WITH_ACCOUNT = { account: { select: { platform: true, botId: true } } } as const;

export function findChats(tx: Tx, where: Prisma.ChatWhereInput): Promise<KnownChat[]> {
  return tx.chat.findMany({ where, include: WITH_ACCOUNT, orderBy: { id: 'asc' } });
}

export function toChat({ id, account, externalId, role, name, approved }: KnownChat): Chat {
  const platform = account.platform as Platform;
  return { id, target: `${platform}:${externalId}`, platform, role: role as Chat['role'], name, approved };
}

/** Where a bot may write: its paired people and approved groups, with its owner's own chats first. */
export async function listChats(tx: Tx, botId: string): Promise<Chat[]> {
  const chats = (await findChats(tx, { account: { botId }, approved: true })).map(toChat);
  return chats.sort((a, b) => Number(b.role === 'owner') - Number(a.role === 'owner'));
}

/** Reads `platform:chat_id`, `platform:chat_id:thread`, or a platform alone for the owner's own chat there. */
export async function findDestination(tx: Tx, botId: string, target: string): Promise<Destination> {
  const [, platform, externalId, thread = ''] =
    /^(\w+)(?::([\w-]+)(?::([\d.]+))?)?$/.exec(target.trim()) ?? [];
  const which = externalId ? { externalId } : { role: 'owner' };
  const [chat] = platform
    ? await findChats(tx, { account: { botId, platform: platform.toLowerCase() }, approved: true, ...which })
    : [];
  if (chat && (await isWithin(tx, chat, thread))) return { chat, thread };
  throw new RoostError({
    kind: 'not_found',
    code: 'chat_not_paired',
    message: `This bot has no paired chat or approved group "${target.slice(0, 100)}".`,
    fix: "Pair it on the bot's Channels tab, or choose one that is listed there.",
  });
}

/** Discord addresses a thread by its id alone, so one that Roost has not seen in this chat could be any channel. */
async function isWithin(tx: Tx, chat: KnownChat, thread: string): Promise<boolean> {
  if (!thread || chat.account.platform !== 'discord') return true;
  return (await tx.chatThread.count({ where: { chatId: chat.id, thread } })) > 0;
}

/** The chat that a target names. Throws `chat_not_paired` if the bot may not write there. */
export async function resolveTarget(tx: Tx, botId: string, target: string): Promise<Chat> {
  return toChat((await findDestination(tx, botId, target)).chat);
}

export async function destinationsOf(tx: Tx, conversationIds: string[]): Promise<Map<string, Destination>> {
  const threads = await tx.chatThread.findMany({
    where: { conversationId: { in: conversationIds } },
    include: { chat: { include: WITH_ACCOUNT } },
  });
  return new Map(threads.map(({ conversationId, chat, thread }) => [conversationId, { chat, thread }]));
}

export interface ConversationChat extends Chat {
  chatId: string;
  thread: string | null;
  /** `target`, with the thread if there is one. */
  replyTarget: string;
}

/** The chat of each of these conversations that takes place in one. */
export async function chatsOfConversations(tx: Tx, ids: string[]): Promise<Map<string, ConversationChat>> {
  const found = new Map<string, ConversationChat>();
  for (const [id, { chat, thread }] of await destinationsOf(tx, ids)) {
    const view = toChat(chat);
    const replyTarget = thread ? `${view.target}:${thread}` : view.target;
    found.set(id, { ...view, chatId: chat.externalId, thread: thread || null, replyTarget });
  }
  return found;
}

import { type ApprovalObserver, approvalObservers } from '#approvals';
import { literally, type PlatformName } from '#chat-platforms';
import { type Approval, type Notice, Prisma, TenantDb, type Tx } from '#db';
import { type NoticeRoute, noticeRoutes } from '#notices';
import { Extends } from '#platform';
import { cardFor, endingOf, tagOf } from './approval-card.ts';
import { type Destination, destinationsOf, findChats } from './chat-directory.ts';
import { ChatOutbox, type Posted } from './outbox.ts';
import { CHANNEL_NOTICE } from './trouble.ts';
import { fromRoost } from './wording.ts';

/** Time for the deciding transaction to commit. If it takes longer, the listeners' sweep finds the work. */
const COMMIT_MS = 300;

/** Takes notices to the person's own private chat, and never to a guest or a group. */
@Extends(noticeRoutes)
export class ChatNotices implements NoticeRoute {
  readonly name = 'chat';

  constructor(
    private readonly db: TenantDb,
    private readonly outbox: ChatOutbox,
  ) {}

  async deliver(notice: Notice, url: string): Promise<void> {
    if (notice.kind === CHANNEL_NOTICE) return;
    const posts = await this.db.run(notice.workspaceId, async (tx) => {
      const places = await placesFor(tx, notice);
      if (places.length === 0) return [];
      if (notice.kind === 'approval' && notice.ref) return this.ask(tx, notice.ref, places, url);
      const text = fromRoost(`${literally(notice.title)}\n\n${literally(notice.body)} [Open it](${url})`);
      const posted: Posted[] = [];
      for (const to of places)
        posted.push(await this.outbox.put(tx, to, { key: `notice:${notice.id}`, text }));
      return posted;
    });
    for (const post of posts) post.dispatch();
  }

  private async ask(tx: Tx, id: string, places: Destination[], url: string): Promise<Posted[]> {
    // Whoever answers meanwhile waits, and then finds the buttons to settle.
    await tx.$executeRaw`SELECT 1 FROM approvals WHERE id = ${id}::uuid FOR SHARE`;
    const approval = await tx.approval.findFirst({ where: { id, status: 'pending' } });
    if (!approval) return [];
    const { name: botName } = await tx.bot.findUniqueOrThrow({ where: { id: approval.botId } });
    const [source] = (
      await destinationsOf(tx, approval.conversationId ? [approval.conversationId] : [])
    ).values();
    const isOwn = places.some(({ chat }) => chat.id === source?.chat.id);

    const posted: Posted[] = [];
    for (const to of source && isOwn ? [source] : places) {
      const card = cardFor(approval, { botName, url, platform: to.chat.account.platform as PlatformName });
      const conversationId = approval.conversationId ?? undefined;
      posted.push(
        await this.outbox.put(tx, to, { ...card, key: tagOf(id), subject: tagOf(id), conversationId }),
      );
    }
    return posted;
  }
}

/** Their chats with the bot that it is about or, failing that, the first that they paired with any of their bots. */
async function placesFor(tx: Tx, { userId, botId }: Notice): Promise<Destination[]> {
  const bots = await tx.bot.findMany({ where: { ownerId: userId, deletedAt: null }, select: { id: true } });
  const own = await findChats(tx, { role: 'owner', account: { botId: { in: bots.map(({ id }) => id) } } });
  const withBot = own.filter(({ account }) => account.botId === botId);
  return (withBot.length > 0 ? withBot : own.slice(0, 1)).map((chat) => ({ chat, thread: '' }));
}

/** Replaces an approval's buttons with how it ended, wherever it was answered. */
@Extends(approvalObservers)
export class ButtonSettlement implements ApprovalObserver {
  constructor(private readonly outbox: ChatOutbox) {}

  async resolved(tx: Tx, approval: Approval): Promise<void> {
    const subject = tagOf(approval.id);
    const cards = await tx.outboxRow.findMany({ where: { subject }, orderBy: { chatId: 'asc' } });
    for (const card of cards) {
      const [chat] = await findChats(tx, { id: card.chatId });
      if (!chat) continue;
      const conversationId = card.conversationId ?? undefined;
      const ending = {
        key: `${subject}:settled`,
        text: endingOf(approval),
        settlesId: card.id,
        conversationId,
      };
      const posted = await this.outbox.put(tx, { chat, thread: card.thread }, ending);
      // One that has not left yet goes without them.
      await tx.outboxRow.updateMany({ where: { id: card.id }, data: { buttons: Prisma.DbNull } });
      setTimeout(() => posted.dispatch(), COMMIT_MS).unref();
    }
  }
}

import { Injectable } from '@nestjs/common';
import { shorten, withoutMarkup } from '#chat-platforms';
import {
  type NewPairing,
  type OutboxMessage,
  type OutboxQuery,
  type Pairing,
  PAIRING_MINUTES,
  PAIRING_WARNING,
} from '#contracts/channels';
import type { ErrorBody } from '#contracts/common';
import { newestFirst, type Page, Prisma, TenantDb, toPage } from '#db';
import { conflict, type RoostError } from '#errors';
import type { Member } from '#http';
import { ChatOutbox, shownState, UNDELIVERED } from './outbox.ts';
import { newCode } from './pairing.ts';
import { Trouble } from './trouble.ts';

export const MAX_CHATS = 100;
const PREVIEW_LENGTH = 200;

/** What an owner does about who may talk to an account, and about what it has sent. */
@Injectable()
export class ChatService {
  constructor(
    private readonly db: TenantDb,
    private readonly outbox: ChatOutbox,
    private readonly trouble: Trouble,
  ) {}

  /** An account has one code at a time: this replaces the last. */
  pair({ workspaceId }: Member, accountId: string, { role }: NewPairing): Promise<Pairing> {
    const { code, codeHash } = newCode(accountId);
    const expiresAt = new Date(Date.now() + PAIRING_MINUTES * 60_000);
    return this.db.run(workspaceId, async (tx) => {
      if ((await tx.chat.count({ where: { accountId } })) >= MAX_CHATS) {
        const message = `An account can have at most ${MAX_CHATS} people and groups.`;
        throw conflict('too_many_chats', message, 'Remove one first.');
      }
      const fields = { codeHash, role, expiresAt, guessers: [] };
      await tx.chatPairingCode.upsert({
        where: { accountId },
        create: { ...fields, accountId, workspaceId },
        update: fields,
      });
      const account = await tx.chatAccount.findUniqueOrThrow({ where: { id: accountId } });
      const link = account.platform === 'telegram' ? `${account.link}?start=${code}` : null;
      return { code, link, expiresAt: expiresAt.toISOString(), warning: PAIRING_WARNING };
    });
  }

  async approve({ workspaceId }: Member, id: string): Promise<void> {
    await this.db.run(workspaceId, (tx) => tx.chat.updateMany({ where: { id }, data: { approved: true } }));
  }

  /** What waits in the outbox for it goes too. Its conversations stay in the workspace. */
  async remove({ workspaceId }: Member, id: string): Promise<void> {
    await this.db.run(workspaceId, (tx) => tx.chat.deleteMany({ where: { id } }));
  }

  listOutbox({ workspaceId }: Member, accountId: string, query: OutboxQuery): Promise<Page<OutboxMessage>> {
    return this.db.run(workspaceId, async (tx) => {
      const rows = await tx.outboxRow.findMany({
        ...newestFirst(query, { accountId, ...(query.show === 'undelivered' && UNDELIVERED) }),
        omit: { content: true },
      });
      const chats = await tx.chat.findMany({ where: { accountId } });
      const messages = rows.map((row) => ({
        id: row.id,
        chatName: chats.find((chat) => chat.id === row.chatId)?.name ?? '',
        conversationId: row.conversationId,
        preview: shorten(
          row.fileName ?? withoutMarkup(row.text?.slice(0, PREVIEW_LENGTH * 3) ?? ''),
          PREVIEW_LENGTH,
        ),
        state: shownState(row.state),
        problem: row.problem as ErrorBody | null,
        needsYou: !row.dismissed && UNDELIVERED.state.in.includes(row.state),
        createdAt: row.createdAt.toISOString(),
      }));
      return toPage(query, messages);
    });
  }

  /** Only a person can decide that a message is worth the risk of showing twice. */
  async resend(member: Member, id: string): Promise<void> {
    const again = { state: 'queued', attempts: 0, notBefore: null, finishedAt: null, createdAt: new Date() };
    this.outbox.nudge(await this.dealWith(member, id, { ...again, problem: Prisma.DbNull }));
  }

  async dismiss(member: Member, id: string): Promise<void> {
    await this.dealWith(member, id, { dismissed: true, content: null });
  }

  /** Returns the id of the message's account. */
  private dealWith(
    { workspaceId }: Member,
    id: string,
    data: Prisma.OutboxRowUpdateManyMutationInput,
  ): Promise<string> {
    return this.db.run(workspaceId, async (tx) => {
      const [row] = await tx.outboxRow.updateManyAndReturn({
        where: { id, ...UNDELIVERED },
        data,
        select: { accountId: true },
      });
      if (!row) throw notUndelivered();
      const left = await tx.outboxRow.count({ where: { ...row, ...UNDELIVERED } });
      if (left === 0) await this.trouble.over(tx, { id: row.accountId, workspaceId }, 'undelivered');
      return row.accountId;
    });
  }
}

function notUndelivered(): RoostError {
  return conflict(
    'not_undelivered',
    'That message needs nothing from you.',
    'Only one that failed or has an unknown outcome can be sent again or dismissed.',
  );
}

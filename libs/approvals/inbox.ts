import { Injectable } from '@nestjs/common';
import type { Approval, ApprovalQuery } from '#contracts/approvals';
import { newestFirst, type Page, type Approval as Row, TenantDb, toPage, type Tx } from '#db';
import { notFound } from '#errors';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';

type Reader = Pick<Member, 'workspaceId' | 'userId'>;

@Injectable()
export class ApprovalInbox {
  constructor(private readonly db: TenantDb) {}

  /** What is, or was, the reader's to decide. */
  list({ workspaceId, userId }: Reader, query: ApprovalQuery): Promise<Page<Approval>> {
    const status = query.show === 'pending' ? 'pending' : undefined;
    return this.db.run(workspaceId, async (tx) => {
      const rows = await tx.approval.findMany(
        newestFirst(query, { workspaceId, deciderId: userId, botId: query.bot, status }),
      );
      return toPage(query, await toApprovals(tx, rows, userId));
    });
  }

  /** The caller has checked that the reader may see it. */
  show({ workspaceId, userId }: Reader, id: string): Promise<Approval> {
    return this.db.run(workspaceId, async (tx) => {
      const [approval] = await toApprovals(tx, await tx.approval.findMany({ where: { id } }), userId);
      if (!approval) throw notFound('approval');
      return approval;
    });
  }
}

async function toApprovals(tx: Tx, rows: Row[], userId: string): Promise<Approval[]> {
  if (rows.length === 0) return [];
  const bots = await tx.bot.findMany({
    where: { id: { in: rows.map((row) => row.botId) } },
    select: { id: true, name: true },
  });
  const names = new Map(bots.map(({ id, name }) => [id, name]));
  return rows.map((row) => ({
    id: row.id,
    title: row.title,
    subject: row.subject as Approval['subject'],
    status: row.status as Approval['status'],
    outcome:
      row.kind === 'tool' && row.status === 'allowed' && !row.closedAt
        ? 'running'
        : (row.outcome as Approval['outcome']),
    bot: { id: row.botId, name: names.get(row.botId) ?? '' },
    conversationId: row.conversationId,
    runId: row.runId,
    clientId: row.clientId,
    mine: row.deciderId === userId,
    remember: row.remember,
    note: row.note,
    decidedBy: row.decidedBy,
    decidedFrom: row.decidedFrom,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
  }));
}

/** Its decider owns it. Whoever can read its conversation sees it there. */
@Extends(resourceAccess)
export class ApprovalAccess implements ResourceAccess {
  readonly param = 'approvalId';
  readonly noun = 'approval';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    const [found] = await tx.$queryRaw<{ mine: boolean }[]>`
      SELECT a.decider_id = ${userId}::uuid AS mine
      FROM approvals a JOIN bots b ON b.id = a.bot_id LEFT JOIN conversations c ON c.id = a.conversation_id
      WHERE a.id = ${id}::uuid AND b.deleted_at IS NULL AND (${userId}::uuid IN (a.decider_id, b.owner_id) OR (
        c.starter_id = ${userId}::uuid AND EXISTS (SELECT FROM bot_shares WHERE bot_id = b.id AND user_id = c.starter_id)))`;
    return found && (found.mine ? 'owner' : 'viewer');
  }
}

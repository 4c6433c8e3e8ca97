import type { Conversation, Part, Run } from '#contracts/conversations';
import type { Conversation as ConversationRow, Prisma, Run as RunRow, Tx } from '#db';

export function toConversation(
  row: Pick<ConversationRow, 'id' | 'botId' | 'title' | 'source' | 'updatedAt'>,
): Conversation {
  return {
    id: row.id,
    botId: row.botId,
    title: row.title,
    source: row.source,
    updatedAt: row.updatedAt.toISOString(),
  };
}

export function toRun(row: RunRow, parts: Part[]): Run {
  return {
    id: row.id,
    conversationId: row.conversationId,
    seq: row.seq,
    origin: row.origin,
    authorName: row.authorName,
    text: row.text,
    attachments: row.attachments as Run['attachments'],
    status: row.status as Run['status'],
    reason: row.reason as Run['reason'],
    demo: row.demo,
    parts,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}

/** Runs with their parts, newest first. */
export async function loadRuns(tx: Tx, where: Prisma.RunWhereInput, take?: number): Promise<Run[]> {
  const rows = await tx.run.findMany({ where, orderBy: { seq: 'desc' }, take });
  if (rows.length === 0) return [];
  const parts = await tx.runPart.findMany({
    where: { runId: { in: rows.map((row) => row.id) } },
    orderBy: { position: 'asc' },
    select: { runId: true, body: true },
  });
  const partsByRun = Map.groupBy(parts, (part) => part.runId);
  return rows.map((row) =>
    toRun(
      row,
      (partsByRun.get(row.id) ?? []).map((part) => part.body as Part),
    ),
  );
}

import { v7 as newId } from 'uuid';
import type { QuotaName } from '#contracts/quotas';
import type { Tx } from '#db';

/** Ids begin with the time, so this sorts before every id made since. */
function idOfAMinuteAgo(): string {
  return newId({ msecs: Date.now() - 60_000, seq: 0, random: new Uint8Array(16) });
}

/** How much of each quota a workspace uses. */
export const USE: Record<QuotaName, (tx: Tx, workspaceId: string) => Promise<number>> = {
  bots: (tx, workspaceId) => tx.bot.count({ where: { workspaceId, deletedAt: null } }),
  connections: (tx, workspaceId) => tx.connection.count({ where: { workspaceId } }),
  schedules: (tx, workspaceId) => tx.schedule.count({ where: { workspaceId, state: { not: 'done' } } }),
  concurrentRuns: (tx, workspaceId) =>
    tx.run.count({ where: { workspaceId, status: 'running', finishedAt: null } }),
  messagesPerMinute: (tx, workspaceId) =>
    tx.run.count({ where: { workspaceId, id: { gt: idOfAMinuteAgo() } } }),
  async storageMegabytes(tx, workspaceId) {
    const [{ bytes }] = await tx.$queryRaw<[{ bytes: number }]>`
      SELECT (SELECT coalesce(sum(size), 0) FROM attachments WHERE workspace_id = ${workspaceId}::uuid)::float8
        + (SELECT coalesce(sum(h.bytes), 0) FROM bots b JOIN bot_homes h ON h.bot_id = b.id
           WHERE b.workspace_id = ${workspaceId}::uuid AND b.deleted_at IS NULL)::float8 AS bytes`;
    return bytes / 2 ** 20;
  },
};

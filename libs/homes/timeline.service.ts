import { Injectable } from '@nestjs/common';
import type { Area, ChangedFile, ChangeQuery, HomeChange, Storage } from '#contracts/homes';
import { newestFirst, type Page, TenantDb, toPage, type Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import type { BotRef } from '#leases';
import { Extends } from '#platform';
import { HomeLimits } from './home-limits.ts';

/** What can be said of a home without its worker. */
@Injectable()
export class TimelineService {
  constructor(
    private readonly db: TenantDb,
    private readonly limits: HomeLimits,
  ) {}

  list({ workspaceId, botId }: BotRef, query: ChangeQuery): Promise<Page<HomeChange>> {
    return this.db.run(workspaceId, async (tx) => {
      const rows = await tx.homeChange.findMany(newestFirst(query, { botId, area: query.area }));
      const runs = await tx.$queryRaw<HomeChange['runs']>`
        SELECT id, conversation_id AS "conversationId", left(text, 120) AS text FROM runs
        WHERE id = ANY(${rows.flatMap(({ runIds }) => runIds)}::uuid[]) ORDER BY id`;
      const changes = rows.map((row) => ({
        ...row,
        area: row.area as Area,
        files: row.files as ChangedFile[],
        runs: runs.filter(({ id }) => row.runIds.includes(id)),
        createdAt: row.createdAt.toISOString(),
      }));
      return toPage(query, changes);
    });
  }

  async storage({ workspaceId, botId }: BotRef): Promise<Storage> {
    const home = await this.db.run(workspaceId, (tx) => tx.storedHome.findUnique({ where: { botId } }));
    return {
      bytes: Number(home?.bytes ?? 0),
      quotaBytes: this.limits.quota.bytes,
      unreadable: home?.unreadable ?? 0,
      savedAt: home?.savedAt?.toISOString() ?? null,
      problem: home?.problem ?? null,
    };
  }
}

@Extends(resourceAccess)
export class ChangeAccess implements ResourceAccess {
  readonly param = 'changeId';
  readonly noun = 'change';

  async relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined> {
    const found = await tx.$queryRaw<unknown[]>`
      SELECT 1 AS found FROM home_changes c JOIN bots b ON b.id = c.bot_id
      WHERE c.id = ${id}::uuid AND b.owner_id = ${member.userId}::uuid AND b.deleted_at IS NULL`;
    return found.length > 0 ? 'owner' : undefined;
  }
}

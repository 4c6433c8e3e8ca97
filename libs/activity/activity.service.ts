import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import { v7 as idAt } from 'uuid';
import { z } from 'zod';
import type { ActivityEntry, ActivityFilter, ActivityQuery } from '#contracts/activity';
import { hasWords, type Page, Prisma, SystemDb, TenantDb, toPage } from '#db';
import type { Member } from '#http';
import { Clock, Extends, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';

const EXPORT_PAGE = 1000;
const COLUMNS = ['createdAt', 'kind', 'botName', 'name', 'outcome', 'count', 'actor', 'detail', 'runId'];

/** Ids are in order of time, so a moment is also a bound on them. */
function firstIdAt(msecs: number): string {
  return idAt({ msecs: Math.max(msecs, 0), seq: 0, random: new Uint8Array(16) });
}

@Injectable()
export class ActivityService {
  constructor(private readonly db: TenantDb) {}

  async list({ workspaceId, userId }: Member, query: ActivityQuery): Promise<Page<ActivityEntry>> {
    const conditions = Prisma.join(conditionsOf(workspaceId, query), ' AND ');
    // One ordered index scan for each way of seeing an entry.
    const seenAs = (column: string): Prisma.Sql => Prisma.sql`(SELECT * FROM activity
      WHERE ${Prisma.raw(column)} = ${userId}::uuid AND ${conditions} ORDER BY id DESC LIMIT ${query.limit + 1})`;
    const rows = await this.db.run(
      workspaceId,
      (tx) => tx.$queryRaw<(Omit<ActivityEntry, 'createdAt'> & { createdAt: Date })[]>`
        SELECT a.id, kind, a.name, outcome, actor, detail, count, bot_id AS "botId", b.name AS "botName",
          conversation_id AS "conversationId", run_id AS "runId", a.created_at AS "createdAt"
        FROM (${seenAs('bot_owner_id')} UNION ALL ${seenAs('user_id')}) a LEFT JOIN bots b ON b.id = a.bot_id
        ORDER BY a.id DESC LIMIT ${query.limit + 1}`,
    );
    return toPage(
      query,
      rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() })),
    );
  }

  exportCsv(member: Member, filter: ActivityFilter): Readable {
    return Readable.from(this.csvPages(member, filter));
  }

  private async *csvPages(member: Member, filter: ActivityFilter): AsyncGenerator<string> {
    let cursor: string | undefined;
    do {
      const page = await this.list(member, { ...filter, cursor, limit: EXPORT_PAGE });
      yield stringify(page.items, {
        columns: COLUMNS,
        header: !cursor,
        bom: !cursor,
        escape_formulas: true,
        quoted_string: true,
      });
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }
}

function conditionsOf(
  workspaceId: string,
  { cursor, kind, bot, since, search = '' }: ActivityQuery,
): Prisma.Sql[] {
  const conditions = [Prisma.sql`workspace_id = ${workspaceId}::uuid`];
  if (cursor) conditions.push(Prisma.sql`id < ${cursor}::uuid`);
  if (since) conditions.push(Prisma.sql`id >= ${firstIdAt(Date.parse(since))}::uuid`);
  if (kind) conditions.push(Prisma.sql`kind = ${kind}`);
  if (bot) conditions.push(Prisma.sql`bot_id = ${bot}::uuid`);
  const holds = (isMatch: Prisma.Sql): Prisma.Sql =>
    Prisma.sql`id IN (SELECT activity_id FROM activity_words WHERE workspace_id = ${workspaceId}::uuid AND ${isMatch})`;
  return [...conditions, hasWords(search, holds)];
}

const Retention = z.object({ ROOST_ACTIVITY_DAYS: z.coerce.number().positive().default(90) });
const DELETED_AT_ONCE = 2000;

@Extends(sweeps)
export class ActivityRetention implements Sweep {
  readonly everyMs = 3600_000;
  private readonly keptMs: number;

  constructor(
    private readonly system: SystemDb,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.keptMs = settings.read(Retention).ROOST_ACTIVITY_DAYS * 24 * 3600_000;
  }

  async sweep(): Promise<void> {
    const oldestKept = firstIdAt(this.clock.now().getTime() - this.keptMs);
    let deleted: number;
    do {
      deleted = await this.system.across(
        'activity retention',
        (tx) => tx.$executeRaw`DELETE FROM activity WHERE id = ANY (ARRAY(
          SELECT id FROM activity WHERE id < ${oldestKept}::uuid LIMIT ${DELETED_AT_ONCE} FOR UPDATE SKIP LOCKED))`,
      );
    } while (deleted === DELETED_AT_ONCE);
  }
}

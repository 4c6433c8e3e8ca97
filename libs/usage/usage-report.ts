import { Injectable } from '@nestjs/common';
import type { Amount, Spender, SpenderQuery, UsageRange, UsageSummary } from '#contracts/usage';
import { Prisma, TenantDb, type Tx } from '#db';
import type { Member } from '#http';
import { extensionPoint, Extensions } from '#platform';
import { daysIn, visibleIn } from './report-range.ts';

/** Names schedules in reports. It is asked only about those of the reader's own bots. */
export interface ScheduleNames {
  namesOf(tx: Tx, ids: string[]): Promise<{ id: string; name: string }[]>;
}

export const scheduleNames = extensionPoint<ScheduleNames>();

const NOTHING: Amount = { dollars: 0, tokens: 0, calls: 0, unpricedCalls: 0 };
const AMOUNT = Prisma.sql`sum(micros)::float8 / 1e6 AS dollars, sum(tokens)::float8 AS tokens,
  sum(calls)::float8 AS calls, sum(unpriced_calls)::float8 AS "unpricedCalls"`;

@Injectable()
export class UsageReport {
  constructor(
    private readonly db: TenantDb,
    private readonly extensions: Extensions,
  ) {}

  async summary(member: Member, range: UsageRange): Promise<UsageSummary> {
    const scope = member.role === 'admin' ? 'workspace' : 'own';
    const level = scope === 'workspace' && !range.bot ? 'workspace' : 'bot';
    const rows = await this.db.run(
      member.workspaceId,
      (tx) => tx.$queryRaw<(Amount & { day: string | null })[]>`
        SELECT day::text, ${AMOUNT} FROM usage_totals WHERE level = ${level} AND ${visibleIn(member, range)}
        GROUP BY ROLLUP (usage_totals.day) HAVING count(*) > 0`,
    );
    const byDay = new Map(rows.map(({ day, ...amount }) => [day, amount]));
    return {
      scope,
      total: byDay.get(null) ?? NOTHING,
      days: daysIn(range).map((day) => ({ day, ...(byDay.get(day) ?? NOTHING) })),
    };
  }

  /** Those that spent most. */
  spenders(member: Member, query: SpenderQuery): Promise<Spender[]> {
    return this.db.run(member.workspaceId, async (tx) => {
      const rows = await tx.$queryRaw<Omit<Spender, 'name'>[]>`
        SELECT top.*, owner_id = ${member.userId}::uuid AS mine,
          coalesce((SELECT name FROM users WHERE id = owner_id), '') AS "ownerName",
          (SELECT bot_name FROM usage_totals WHERE subject_id = "botId" AND level = 'bot'
            AND workspace_id = ${member.workspaceId}::uuid ORDER BY day DESC LIMIT 1) AS "botName"
        FROM (
          SELECT subject_id AS id, bot_id AS "botId", owner_id, ${AMOUNT} FROM usage_totals
          WHERE level = ${query.by} AND calls > 0 AND ${visibleIn(member, query)}
          GROUP BY 1, 2, 3 ORDER BY dollars DESC, tokens DESC, id LIMIT ${query.limit}
        ) top ORDER BY dollars DESC, tokens DESC, id`;
      if (query.by === 'bot') return rows.map((row) => ({ ...row, name: row.botName }));
      // Titles are content, which an admin does not see.
      const mine = rows.filter((row) => row.mine).map(({ id }) => id);
      const names = new Map((await this.namesOf(tx, query.by, mine)).map(({ id, name }) => [id, name]));
      return rows.map((row) => ({ ...row, name: names.get(row.id) ?? null }));
    });
  }

  private async namesOf(
    tx: Tx,
    level: 'conversation' | 'schedule',
    ids: string[],
  ): ReturnType<ScheduleNames['namesOf']> {
    if (level === 'schedule') return (await this.extensions.of(scheduleNames)[0]?.namesOf(tx, ids)) ?? [];
    return tx.$queryRaw`SELECT id, title AS name FROM conversations WHERE id = ANY(${ids}::uuid[])`;
  }
}

import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import type { UsageRange } from '#contracts/usage';
import { Prisma, TenantDb } from '#db';
import type { Member } from '#http';
import { visibleIn } from './report-range.ts';

const PAGE_ROWS = 2000;
const COLUMNS = [
  'time',
  'owner',
  'bot',
  'bot_id',
  'conversation_id',
  'schedule_id',
  'run_id',
  'model',
  'paid_by',
  'input_tokens',
  'cached_tokens',
  'output_tokens',
  'dollars',
  'counted',
];

/** The ledger as CSV, one row per call and no content. It is read page by page, as fast as the reader takes it. */
@Injectable()
export class UsageExport {
  constructor(private readonly db: TenantDb) {}

  csv(member: Member, range: UsageRange): Readable {
    return Readable.from(this.pages(member.workspaceId, visibleIn(member, range)), { highWaterMark: 1 });
  }

  private async *pages(workspaceId: string, visible: Prisma.Sql): AsyncGenerator<string> {
    // Spreadsheets need the byte order mark to read UTF-8.
    yield stringify([COLUMNS], { bom: true, record_delimiter: 'windows' });
    for (let after = Prisma.empty; ;) {
      const rows = await this.db.run(
        workspaceId,
        (tx) => tx.$queryRaw<{ id: string; date: string }[]>`
          SELECT id, day::text AS date, to_char(created_at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS time,
            (SELECT email FROM users WHERE id = owner_id) AS owner, bot_name AS bot, bot_id, conversation_id, schedule_id,
            run_id, label AS model, CASE WHEN included THEN 'operator' ELSE 'workspace' END AS paid_by,
            input_tokens, cached_tokens, output_tokens, round(micros / 1e6, 6)::text AS dollars, state AS counted
          FROM usage_calls WHERE ${visible} AND state <> 'reserved' ${after} ORDER BY day, id LIMIT ${PAGE_ROWS}`,
      );
      const last = rows.at(-1);
      if (!last) return;
      // Some spreadsheets split at semicolons, and would find a formula after one.
      yield stringify(rows, {
        columns: COLUMNS,
        escape_formulas: true,
        quoted_match: /[;\t]/,
        record_delimiter: 'windows',
      });
      after = Prisma.sql`AND (day, id) > (${last.date}::date, ${last.id}::uuid)`;
    }
  }
}

import { MAX_REPORT_DAYS, type UsageRange } from '#contracts/usage';
import { Prisma } from '#db';
import { invalid } from '#errors';
import type { Member } from '#http';

const DAY_MS = 86_400_000;
const DEFAULT_DAYS = 30;

/** Every day of the range, as YYYY-MM-DD. */
export function daysIn({ from, to }: UsageRange): string[] {
  const last = to ? Date.parse(to) : Math.floor(Date.now() / DAY_MS) * DAY_MS;
  const first = from ? Date.parse(from) : last - (DEFAULT_DAYS - 1) * DAY_MS;
  const length = (last - first) / DAY_MS + 1;
  if (length < 1 || length > MAX_REPORT_DAYS || first < 0) {
    throw invalid(
      'invalid_range',
      `A report covers from 1 to ${MAX_REPORT_DAYS} days since 1970, and its first day cannot follow its last.`,
      'Choose other days.',
    );
  }
  return Array.from({ length }, (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10));
}

/** The rows of the ledger, or of its totals, that are in the range and are this member's to see. */
export function visibleIn(member: Member, range: UsageRange): Prisma.Sql {
  const days = daysIn(range);
  return Prisma.sql`workspace_id = ${member.workspaceId}::uuid AND day BETWEEN ${days[0]}::date AND ${days.at(-1)}::date
    ${member.role === 'admin' ? Prisma.empty : Prisma.sql`AND owner_id = ${member.userId}::uuid`}
    ${range.bot ? Prisma.sql`AND bot_id = ${range.bot}::uuid` : Prisma.empty}`;
}

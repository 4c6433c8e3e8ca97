import { Id } from '#contracts/common';
import type { ConnectionQuery } from '#contracts/connections';
import type { Prisma } from '#db';

export function matching({ named, bot, entry, only }: ConnectionQuery): Prisma.ConnectionWhereInput[] {
  const conditions: Prisma.ConnectionWhereInput[] = [];
  if (named) conditions.push(isNamed(named));
  if (bot) conditions.push({ grants: { some: { botId: bot } } });
  if (entry) conditions.push({ catalogEntry: { in: entry.split(',') } });
  if (only) conditions.push(SUBSETS[only]);
  return conditions;
}

const SUBSETS = {
  needs_owner: { enabled: true, status: { in: ['needs_sign_in', 'failed'] } },
  granted: { grants: { some: { enabled: true } } },
  from_catalog: { catalogEntry: { not: null } },
} satisfies Record<NonNullable<ConnectionQuery['only']>, Prisma.ConnectionWhereInput>;

function isNamed(named: string): Prisma.ConnectionWhereInput {
  if (Id.safeParse(named).success) return { id: named };
  // Prisma compares by ILIKE, in which these three characters are special.
  const spellings = [named.normalize('NFC'), named.normalize('NFD'), named];
  return {
    OR: spellings.map((name) => ({ name: { equals: name.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } })),
  };
}

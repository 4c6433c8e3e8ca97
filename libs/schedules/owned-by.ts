import type { Prisma, Tx } from '#db';
import type { Member } from '#http';

/** A member's schedules. Those of a deleted bot stay in the table until its home is erased. */
export async function ownedBy(
  tx: Tx,
  { workspaceId, userId: ownerId }: Member,
  botId?: string,
): Promise<Prisma.ScheduleWhereInput> {
  const deleted = await tx.bot.findMany({
    where: { workspaceId, ownerId, deletedAt: { not: null } },
    select: { id: true },
  });
  return { workspaceId, ownerId, botId: { equals: botId, notIn: deleted.map(({ id }) => id) } };
}

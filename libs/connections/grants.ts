import { relationToBot } from '#bots';
import { type GrantSettings, MAX_GRANTS } from '#contracts/connections';
import { isUniqueViolation, type Tx } from '#db';
import { conflict, forbidden, notFound } from '#errors';
import { aliasOf, type ConnectionRow } from './connection-info.ts';

/** Adds or changes a grant, to a bot that the connection's owner can use. */
export async function addGrant(
  tx: Tx,
  row: ConnectionRow,
  botId: string,
  settings: GrantSettings,
): Promise<void> {
  const { id: connectionId, workspaceId } = row;
  // Holds up an unsharing until this grant is there for it to remove.
  await tx.$executeRaw`SELECT FROM bot_shares WHERE bot_id = ${botId}::uuid AND user_id = ${row.ownerId}::uuid FOR KEY SHARE`;
  if (!(await relationToBot(tx, row.ownerId, botId))) throw notFound('bot');
  if (
    (await tx.connectionGrant.count({ where: { botId, connectionId: { not: connectionId } } })) >= MAX_GRANTS
  ) {
    throw conflict(
      'too_many_grants',
      `A bot can have at most ${MAX_GRANTS} connections.`,
      'Take one away first.',
    );
  }
  await tx.connectionGrant
    .upsert({
      where: { connectionId_botId: { connectionId, botId } },
      create: { workspaceId, connectionId, botId, alias: keyOf(row), ...settings },
      update: { alias: keyOf(row), ...settings },
    })
    .catch(explainClash(row));
}

/**
 * Ends the bots' grants that have exactly these names, and returns their connections' ids. Another spelling of one is
 * left to clash, since nobody has agreed to lose it.
 */
export async function dropNamesakes(
  tx: Tx,
  userId: string,
  newcomers: { name: string; botIds?: string[] }[],
): Promise<string[]> {
  const grants = await tx.connectionGrant.findMany({
    where: {
      OR: newcomers.map(({ name, botIds = [] }) => ({ connection: { name }, botId: { in: botIds } })),
    },
    include: { connection: { select: { ownerId: true, name: true } } },
  });
  for (const { botId, connection } of grants) {
    const relation = await relationToBot(tx, userId, botId);
    if (!relation) throw notFound('bot');
    if (relation !== 'owner' && connection.ownerId !== userId)
      throw forbidden('owner_only', `${connection.name} belongs to a colleague.`, 'Give yours another name.');
  }
  await tx.connectionGrant.deleteMany({ where: { id: { in: grants.map(({ id }) => id) } } });
  return grants.map(({ connectionId }) => connectionId);
}

export async function renameGrants(tx: Tx, row: ConnectionRow): Promise<void> {
  await tx.connectionGrant
    .updateMany({ where: { connectionId: row.id }, data: { alias: keyOf(row) } })
    .catch(explainClash(row));
}

function keyOf({ name }: ConnectionRow): string {
  return aliasOf(name).toLowerCase();
}

function explainClash({ name }: ConnectionRow): (error: unknown) => never {
  return (error) => {
    if (!isUniqueViolation(error)) throw error;
    throw conflict(
      'name_taken',
      `The bot already has a connection that it knows as ${aliasOf(name)}.`,
      'Give this one another name.',
    );
  };
}

import { Id } from '#contracts/common';
import { type Conversation, Prisma, type Tx } from '#db';
import { RoostError } from '#errors';
import type { Seat } from '../clients/seats.ts';

/** The condition under which the client may read the conversation `c`. Every read goes through it. */
export function readableBy({ botId, userId, ownsBot, access }: Seat): Prisma.Sql {
  if (!access.scopes.includes('messages:read')) return Prisma.sql`false`;
  const visible = Prisma.sql`c.bot_id = ${botId}::uuid AND (${ownsBot} OR c.starter_id = ${userId}::uuid)`;
  if (access.conversations === 'all') return Prisma.sql`(${visible})`;
  if (access.conversations !== 'own')
    return Prisma.sql`(${visible} AND c.id = ANY (${access.conversations}::uuid[]))`;
  // The owner is the starter of guests' and groups' chats too.
  return Prisma.sql`(${visible} AND c.starter_id = ${userId}::uuid AND (c.source IN ('chat', 'mcp') OR EXISTS (
    SELECT FROM chat_threads t JOIN chats ON chats.id = t.chat_id WHERE t.conversation_id = c.id AND chats.role = 'owner')))`;
}

/** Those of these conversations that the client may read. */
export async function readableAmong(tx: Tx, seat: Seat, ids: (string | null)[]): Promise<Set<string | null>> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT c.id FROM conversations c WHERE c.id = ANY (${ids.filter(Boolean)}::uuid[]) AND ${readableBy(seat)}`;
  return new Set(rows.map(({ id }) => id));
}

export async function requireReadable(tx: Tx, seat: Seat, sessionKey: string): Promise<Conversation> {
  const id = Id.safeParse(sessionKey.trim()).data;
  if (id && (await readableAmong(tx, seat, [id])).size > 0)
    return tx.conversation.findUniqueOrThrow({ where: { id } });
  throw new RoostError({
    kind: 'not_found',
    code: 'not_found',
    message: 'That conversation was not found.',
    fix: 'Take a session_key from conversations_list.',
  });
}

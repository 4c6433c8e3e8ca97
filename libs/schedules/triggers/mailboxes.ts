import { MAIL_KINDS } from '#app-connections';
import type { Tx } from '#db';
import { conflict } from '#errors';

/** Only its owner's: a check passes no tool policy, so it must not reach a mailbox that a colleague has lent. */
export async function mailboxesOf(tx: Tx, botId: string): Promise<{ id: string; name: string }[]> {
  const { ownerId } = await tx.bot.findUniqueOrThrow({ where: { id: botId }, select: { ownerId: true } });
  return tx.connection.findMany({
    where: { ownerId, enabled: true, kind: { in: MAIL_KINDS }, grants: { some: { botId, enabled: true } } },
    select: { id: true, name: true },
    orderBy: { name: 'asc' },
  });
}

export async function requireMailbox(tx: Tx, botId: string, connectionId: string): Promise<{ name: string }> {
  const mailbox = (await mailboxesOf(tx, botId)).find(({ id }) => id === connectionId);
  if (mailbox) return mailbox;
  throw conflict(
    'connection_missing',
    'The bot does not have that mailbox.',
    'Give it a Gmail or Mail connection of your own, switched on, on its Tools tab.',
  );
}

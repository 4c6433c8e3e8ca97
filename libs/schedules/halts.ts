import { Prisma, type Tx } from '#db';
import { conflict, type RoostError } from '#errors';

const HALTS = {
  bot_deleted: ['The bot was deleted.', 'Use another bot.'],
  workspace_suspended: ['The workspace is suspended.', "Contact this installation's operator."],
  owner_deactivated: ["The bot's owner is deactivated.", "Contact this installation's operator."],
  bot_paused: ['The bot is paused.', 'Resume it in its settings.'],
} as const;

/** SQL for why nothing may fire for a bot, or NULL. */
export function haltCode(botId: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(
    SELECT CASE
      WHEN b.deleted_at IS NOT NULL THEN 'bot_deleted'
      WHEN EXISTS (SELECT FROM bot_pauses p WHERE p.bot_id = b.id) THEN 'bot_paused'
      ELSE bot_bar(b.id)
    END
    FROM bots b WHERE b.id = ${botId})`;
}

export async function haltOf(tx: Tx, botId: string): Promise<RoostError | undefined> {
  const [{ code }] = await tx.$queryRaw<[{ code: keyof typeof HALTS | null }]>`
    SELECT ${haltCode(Prisma.sql`${botId}::uuid`)} AS code`;
  return code ? conflict(code, HALTS[code][0], HALTS[code][1]) : undefined;
}

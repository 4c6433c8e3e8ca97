import type { Tx } from '#db';
import { forbidden, type RoostError } from '#errors';

/** Why a bot may do nothing. The SQL function `bot_bar` gives it. */
export type Bar = 'workspace_suspended' | 'owner_deactivated';

const MESSAGES: Record<Bar, string> = {
  workspace_suspended: 'This workspace is suspended.',
  owner_deactivated: "This bot's owner is deactivated.",
};

export function barred(bar: Bar): RoostError {
  return forbidden(bar, MESSAGES[bar], "Contact this installation's operator.");
}

export async function refuseBarred(tx: Tx, botId: string): Promise<void> {
  const [{ bar }] = await tx.$queryRaw<[{ bar: Bar | null }]>`SELECT bot_bar(${botId}::uuid) AS bar`;
  if (bar) throw barred(bar);
}

import { requireUnpaused } from '#approvals';
import { TOOLSETS, type ToolsetName } from '#contracts/toolsets';
import type { Tx } from '#db';
import { forbidden } from '#errors';
import type { HeldBot } from '#leases';

export async function switchedOff(tx: Tx, { botId }: { botId: string }): Promise<Set<string>> {
  const rows = await tx.switchedOffToolset.findMany({ where: { botId } });
  return new Set(rows.map(({ toolset }) => toolset));
}

/** Hiding a tool from the model does not keep a shell from asking the helper. */
export async function requireToolset(bot: HeldBot, name: ToolsetName): Promise<void> {
  await requireUnpaused(bot);
  if (!(await bot.cached(switchedOff)).has(name)) return;
  throw forbidden(
    'toolset_off',
    `${TOOLSETS[name].title} is switched off for this bot.`,
    'Its owner can switch it on under Tools.',
  );
}

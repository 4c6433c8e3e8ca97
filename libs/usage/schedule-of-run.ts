import { Id } from '#contracts/common';
import type { RunInfo } from '#helper';
import type { HeldBot } from '#leases';

const known = new WeakMap<RunInfo, string | null>();

/** The schedule that started a run, or that started the run which it continues. */
export async function scheduleOf(bot: HeldBot, run: RunInfo | undefined): Promise<string | null> {
  if (!run) return null;
  if (!known.has(run)) known.set(run, await trace(bot, run));
  return known.get(run) ?? null;
}

/** A run continues an earlier one of its conversation by naming it in `originRef`. */
async function trace(bot: HeldBot, run: RunInfo): Promise<string | null> {
  const id = Id.safeParse(run.originRef).data;
  if (!id) return null;
  if (run.origin === 'schedule') return id;
  const where = { id, conversationId: run.conversationId, seq: { lt: run.seq } };
  const earlier = await bot.fenced((tx) => tx.run.findFirst({ where }));
  return earlier && trace(bot, earlier);
}

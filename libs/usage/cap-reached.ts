import { formatDollars, formatTokens } from '#contracts/usage';
import type { Tx } from '#db';
import { forbidden, type RoostError } from '#errors';
import type { BotRef } from '#leases';
import type { NewNotice } from '#notices';
import { type CapRow, freshStart } from './cap-row.ts';
import { toDollars } from './money.ts';
import { type Level, noticeKey } from './spending-caps.ts';

/** What the SQL function `reserve_spending` says of the cap that a call would pass. */
export interface Refusal extends CapRow {
  level: Level;
  subject_id: string;
  owner_id: string;
  bot_name: string;
}

const WORDS: Record<Level, { whose: string; raise: string }> = {
  included: {
    whose: "This workspace's allowance on the included models",
    raise: "Ask the operator for more, or use the workspace's own key",
  },
  workspace: { whose: "This workspace's cap", raise: 'An admin can raise it under Usage' },
  bot: { whose: "This bot's cap", raise: "Its owner can raise it in the bot's settings" },
  conversation: { whose: "This conversation's cap", raise: "The bot's owner can raise it under Usage" },
  schedule: { whose: "This schedule's cap", raise: "The bot's owner can raise it in the schedule" },
};

export function capReached(cap: Refusal, wanted: { micros: number; tokens: number }): RoostError {
  const unit = cap.spent_micros + cap.held_micros + wanted.micros > cap.micros ? 'micros' : 'tokens';
  const show = (amount: number): string =>
    unit === 'micros' ? formatDollars(toDollars(amount)) : `${formatTokens(amount)} tokens`;
  const left = Math.max(0, cap[unit] - cap[`spent_${unit}`] - cap[`held_${unit}`]);
  const { whose, raise } = WORDS[cap.level];
  return forbidden(
    'cap_reached',
    `${whose} of ${show(cap[unit])} a ${cap.period} is reached: the next call could take up to ${show(wanted[unit])}, with ${show(left)} left.`,
    `${raise}. ${freshStart(cap.period)}`,
  );
}

/** For the bot's owner, and for the admins if the whole workspace is stopped. */
export async function noticesOf(
  tx: Tx,
  { workspaceId, botId }: BotRef,
  cap: Refusal,
  reason: RoostError,
): Promise<NewNotice[]> {
  const shared = cap.level === 'workspace' || cap.level === 'included';
  const admins = shared ? await tx.membership.findMany({ where: { workspaceId, role: 'admin' } }) : [];
  return [...new Set([cap.owner_id, ...admins.map(({ userId }) => userId)])].map((userId) => ({
    workspaceId,
    userId,
    kind: 'budget',
    dedupeKey: noticeKey(cap.level, cap.subject_id, cap.period),
    title: `${shared ? 'The workspace' : cap.bot_name} has reached a spending cap`,
    body: `${reason.message} ${reason.fix}`,
    link: cap.level === 'bot' ? `/bots/${botId}/settings` : '/usage',
    botId: shared ? undefined : botId,
  }));
}

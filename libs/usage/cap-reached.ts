import { formatDollars, formatTokens } from '#contracts/usage';
import { forbidden, type RoostError } from '#errors';
import { toDollars } from './money.ts';
import { type CapRow, endOf, type Level } from './spending-caps.ts';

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
    `${raise}. It starts afresh on ${endOf(cap.period).toISOString().slice(0, 10)} at 00:00 UTC.`,
  );
}

import type { Cap, CapState } from '#contracts/usage';
import { toDollars, toMicros } from './money.ts';

/** A row of the SQL function `cap_state` or `installation_cap_state`. */
export interface CapRow {
  period: Cap['period'];
  micros: number;
  tokens: number;
  is_default: boolean;
  spent_micros: number;
  spent_tokens: number;
  held_micros: number;
  held_tokens: number;
}

export function stateOf(row: CapRow): CapState {
  return {
    period: row.period,
    dollars: toDollars(row.micros),
    tokens: row.tokens,
    isDefault: row.is_default,
    spent: { dollars: toDollars(row.spent_micros), tokens: row.spent_tokens },
    resetsAt: endOf(row.period).toISOString(),
  };
}

export function columnsOf({ period, dollars, tokens }: Cap): Pick<CapRow, 'period' | 'micros' | 'tokens'> {
  return { period, micros: toMicros(dollars), tokens };
}

export function endOf(period: Cap['period']): Date {
  const end = new Date();
  if (period === 'month') end.setUTCMonth(end.getUTCMonth() + 1, 0);
  end.setUTCHours(24, 0, 0, 0);
  return end;
}

export function freshStart(period: Cap['period']): string {
  return `It starts afresh on ${endOf(period).toISOString().slice(0, 10)} at 00:00 UTC.`;
}

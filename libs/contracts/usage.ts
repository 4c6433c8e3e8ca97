import { z } from 'zod';
import { Id, Timestamp } from './common.ts';

export const MAX_REPORT_DAYS = 366;

export const Cap = z.strictObject({
  period: z.enum(['day', 'month']).describe('In UTC.'),
  dollars: z.number().min(0).max(1e9),
  tokens: z
    .number()
    .int()
    .min(0)
    .max(1e15)
    .describe('Input and output together. It also binds models without a price.'),
});
export type Cap = z.infer<typeof Cap>;

export const CapState = z
  .object({
    ...Cap.shape,
    isDefault: z.boolean(),
    spent: z.object({ dollars: z.number(), tokens: z.number() }).describe('In the present period.'),
    resetsAt: Timestamp,
  })
  .meta({ id: 'CapState' });
export type CapState = z.infer<typeof CapState>;

export const UsageRange = z.object({
  from: z.iso.date().optional().describe('The first day, in UTC. By default, 29 days before the last.'),
  to: z.iso.date().optional().describe('The last day. By default, today.'),
  bot: Id.optional().describe("Only this bot's."),
});
export type UsageRange = z.infer<typeof UsageRange>;

const Amount = z.object({
  dollars: z.number(),
  tokens: z.number(),
  calls: z.number(),
  unpricedCalls: z.number().describe('Calls to models without a price, which `dollars` leaves out.'),
});
export type Amount = z.infer<typeof Amount>;

export const UsageSummary = z
  .object({
    scope: z
      .enum(['workspace', 'own'])
      .describe("Admins see the workspace's usage, and members their own bots'."),
    total: Amount,
    days: z.array(Amount.extend({ day: z.iso.date() })),
  })
  .meta({ id: 'UsageSummary' });
export type UsageSummary = z.infer<typeof UsageSummary>;

export const SpenderQuery = UsageRange.extend({
  by: z.enum(['bot', 'conversation', 'schedule']).default('bot'),
  limit: z.coerce.number().int().min(1).max(200).default(20),
});
export type SpenderQuery = z.infer<typeof SpenderQuery>;

export const Spender = Amount.extend({
  id: Id,
  name: z
    .string()
    .nullable()
    .describe("Null for a conversation or schedule that is deleted or someone else's."),
  botId: Id,
  botName: z.string(),
  ownerName: z.string(),
  mine: z.boolean(),
}).meta({ id: 'Spender' });
export type Spender = z.infer<typeof Spender>;

export function formatDollars(dollars: number): string {
  const digits = dollars > 0 && dollars < 0.1 ? 4 : 2;
  return dollars.toLocaleString('en', { style: 'currency', currency: 'USD', maximumFractionDigits: digits });
}

export function formatTokens(tokens: number): string {
  return tokens.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
}

/** An unknown cost must not read as a free one. */
export function formatCost({ dollars, calls, unpricedCalls }: Amount): string {
  if (unpricedCalls === 0) return formatDollars(dollars);
  return unpricedCalls === calls ? 'No price' : `${formatDollars(dollars)} or more`;
}

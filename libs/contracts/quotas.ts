import { z } from 'zod';

export const QuotaName = z.enum([
  'bots',
  'connections',
  'schedules',
  'concurrentRuns',
  'messagesPerMinute',
  'storageMegabytes',
]);
export type QuotaName = z.infer<typeof QuotaName>;

export const QUOTA_LABELS: Record<QuotaName, string> = {
  bots: 'Bots',
  connections: 'Connections',
  schedules: 'Schedules',
  concurrentRuns: 'Runs at once',
  messagesPerMinute: 'Messages a minute',
  storageMegabytes: 'Storage in MB',
};

export const QuotaLimit = z.number().int().min(1).max(1_000_000_000);

export const Quota = z
  .object({ name: QuotaName, limit: z.number(), used: z.number(), isDefault: z.boolean() })
  .meta({ id: 'Quota' });
export type Quota = z.infer<typeof Quota>;

export const QuotaChange = z
  .partialRecord(QuotaName, QuotaLimit.nullable())
  .describe('Null goes back to the default.');
export type QuotaChange = z.infer<typeof QuotaChange>;

export const MAX_RUNS_PER_BOT = 8;

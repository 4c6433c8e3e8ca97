import { z } from 'zod';
import { ErrorBody, Id, PageQuery, Timestamp, TimeZone } from './common.ts';

export const MAX_SCHEDULES_PER_BOT = 100;
export const MAX_PROMPT_LENGTH = 20_000;
export const MAX_NAME_LENGTH = 100;
export const WORKSPACE = 'workspace';
export const WHEN_EXAMPLES = '"every weekday at 8", "every 30m", "tomorrow at 9:30", "0 8 * * 1-5"';

export const When = z.string().trim().min(1).max(200).describe(`Such as ${WHEN_EXAMPLES}, or an ISO time.`);

export const Trigger = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('mail'), connectionId: Id }),
  z.strictObject({ kind: z.literal('webhook') }),
]);
export type Trigger = z.infer<typeof Trigger>;

export const ScheduleChange = z
  .strictObject({
    name: z.string().trim().min(1).max(MAX_NAME_LENGTH),
    prompt: z.string().trim().min(1).max(MAX_PROMPT_LENGTH),
    when: When,
    timeZone: TimeZone.describe("At first, the bot's."),
    deliver: z
      .string()
      .trim()
      .min(1)
      .max(200)
      .describe("`workspace`, a paired chat's `target`, or a platform alone for your own chat there."),
    quiet: z.boolean().describe('A run with nothing to report delivers nothing. True at first.'),
    repeat: z.number().int().min(1).max(1_000_000).nullable().describe('How many more times it comes due.'),
  })
  .partial();
export type ScheduleChange = z.infer<typeof ScheduleChange>;

export const NewSchedule = ScheduleChange.required({ prompt: true })
  .extend({ trigger: Trigger.optional(), paused: z.boolean().optional() })
  .refine(({ when, trigger }) => !when !== !trigger, 'Give either `when` or `trigger`.');
export type NewSchedule = z.infer<typeof NewSchedule>;

export const Firing = z
  .object({
    id: Id,
    cause: z.enum(['time', 'manual', 'mail', 'webhook']),
    state: z.enum(['pending', 'running', 'delivered', 'silent', 'waiting', 'failed', 'stopped', 'skipped']),
    summary: z.string().describe('The start of its result.'),
    reason: ErrorBody.nullable().describe('Why it failed, was skipped or did not reach its chat.'),
    conversationId: Id.nullable(),
    runId: Id.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Firing', description: 'One time that a schedule or a trigger went off.' });
export type Firing = z.infer<typeof Firing>;

export const ScheduleResult = Firing.extend({ botId: Id, scheduleId: Id, scheduleName: z.string() }).meta({
  id: 'ScheduleResult',
  description: "A schedule's latest report or failure.",
});
export type ScheduleResult = z.infer<typeof ScheduleResult>;

export const Schedule = z
  .object({
    id: Id,
    botId: Id,
    name: z.string(),
    prompt: z.string(),
    kind: z.enum(['cron', 'interval', 'once', 'mail', 'webhook']),
    when: z.string().nullable().describe('Null for a trigger.'),
    description: z.string().describe('When it runs, in words.'),
    timeZone: z.string(),
    state: z.enum(['active', 'paused', 'done']),
    problem: ErrorBody.nullable().describe('Its latest failure, until something succeeds.'),
    nextRunAt: Timestamp.nullable(),
    repeat: z.number().int().nullable(),
    quiet: z.boolean(),
    deliver: z.string().describe("`workspace`, or a paired chat's `target`."),
    conversationId: Id.nullable().describe('Where its results are, unless they go to a paired chat.'),
    connectionId: Id.nullable().describe('The mailbox of a mail trigger.'),
    madeByBot: z.boolean().describe('The bot made it, and its owner has not edited it.'),
    webhookUrl: z.string().optional().describe('Shown once, when it is made or replaced.'),
    createdAt: Timestamp,
  })
  .meta({ id: 'Schedule' });
export type Schedule = z.infer<typeof Schedule>;

export const ScheduleQuery = PageQuery.extend({ bot: Id.optional().describe("Only this bot's.") });
export type ScheduleQuery = z.infer<typeof ScheduleQuery>;

export const PreviewQuery = z.object({ when: When, timeZone: TimeZone.optional() });
export type PreviewQuery = z.infer<typeof PreviewQuery>;

export const SchedulePreview = z.object({
  description: z.string(),
  timeZone: z.string(),
  nextRuns: z.array(Timestamp),
});
export type SchedulePreview = z.infer<typeof SchedulePreview>;

export const ScheduleChoices = z.object({
  chats: z
    .array(z.object({ target: z.string(), platform: z.string(), name: z.string() }))
    .describe('Where results can go.'),
  mailboxes: z
    .array(z.object({ id: Id, name: z.string() }))
    .describe('The connections that a mail trigger can watch.'),
});
export type ScheduleChoices = z.infer<typeof ScheduleChoices>;

export const WebhookReceipt = z.object({ id: Id, duplicate: z.boolean() });
export type WebhookReceipt = z.infer<typeof WebhookReceipt>;

export function isTrigger({ kind }: { kind: string }): boolean {
  return kind === 'mail' || kind === 'webhook';
}

/** On the schedule's clock, which may not be the reader's. */
export function formatInZone(time: string | Date, timeZone: string): string {
  const day = { weekday: 'short', day: 'numeric', month: 'short', year: 'numeric' } as const;
  return new Date(time).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit', timeZone });
}

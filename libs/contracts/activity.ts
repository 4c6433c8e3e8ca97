import { z } from 'zod';
import { Id, PageQuery, Timestamp } from './common.ts';

export const ActivityKind = z
  .enum(['tool', 'host', 'approval', 'sign_in', 'setting'])
  .meta({ id: 'ActivityKind' });
export type ActivityKind = z.infer<typeof ActivityKind>;

export const ActivityEntry = z
  .object({
    id: Id,
    kind: ActivityKind,
    name: z.string().describe('The tool, the host, or what was asked or changed.'),
    outcome: z.string(),
    actor: z.string().describe('Who did it and from where, if a person did.'),
    detail: z.string().describe('Redacted, and cut if long.'),
    count: z.number().int().describe('More than 1 if a burst was merged.'),
    botId: Id.nullable(),
    botName: z.string().nullable(),
    conversationId: Id.nullable(),
    runId: Id.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'ActivityEntry' });
export type ActivityEntry = z.infer<typeof ActivityEntry>;

export const ActivityFilter = z.object({
  search: z.string().max(200).optional().describe('Words, or their beginnings.'),
  kind: ActivityKind.optional(),
  bot: Id.optional(),
  since: z.iso.datetime({ offset: true }).optional(),
});
export type ActivityFilter = z.infer<typeof ActivityFilter>;

export const ActivityQuery = PageQuery.extend(ActivityFilter.shape);
export type ActivityQuery = z.infer<typeof ActivityQuery>;

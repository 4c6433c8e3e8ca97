import { z } from 'zod';
import { Email } from './accounts.ts';
import { Id, PageQuery, Timestamp } from './common.ts';

export const WorkerState = z.enum(['ready', 'full', 'draining', 'drained', 'down']);

export const AdminWorker = z
  .object({
    id: Id,
    host: z.string(),
    url: z.string(),
    state: WorkerState,
    freeMegabytes: z.number(),
    heldBots: z.number(),
    waitingRuns: z.number(),
  })
  .meta({ id: 'AdminWorker' });
export type AdminWorker = z.infer<typeof AdminWorker>;

export const WorkerChange = z.strictObject({ draining: z.boolean() });
export type WorkerChange = z.infer<typeof WorkerChange>;

export const QueueState = z
  .object({
    name: z.string(),
    waiting: z.number(),
    active: z.number(),
    delayed: z.number(),
    failed: z.number(),
  })
  .meta({ id: 'QueueState' });
export type QueueState = z.infer<typeof QueueState>;

export const Queues = z
  .object({
    runs: z.object({
      running: z.number(),
      waiting: z.number().describe('More workers would start these.'),
      overQuota: z.number().describe("These wait for their workspace's quota."),
    }),
    items: z.array(QueueState),
  })
  .meta({ id: 'Queues' });
export type Queues = z.infer<typeof Queues>;

export const FailedJob = z
  .object({
    id: z.string(),
    name: z.string(),
    workspaceId: Id.nullable(),
    reason: z.string(),
    attempts: z.number(),
    failedAt: Timestamp,
  })
  .meta({ id: 'FailedJob' });
export type FailedJob = z.infer<typeof FailedJob>;

export const AdminSearch = PageQuery.extend({
  search: z.string().trim().max(200).optional().describe('An id, or part of a name or an address.'),
});
export type AdminSearch = z.infer<typeof AdminSearch>;

export const AdminWorkspace = z
  .object({
    id: Id,
    name: z.string(),
    suspended: z.boolean(),
    members: z.number(),
    bots: z.number(),
    month: z
      .object({ dollars: z.number(), includedDollars: z.number(), tokens: z.number() })
      .describe('Used in this calendar month, in UTC.'),
    createdAt: Timestamp,
  })
  .meta({ id: 'AdminWorkspace' });
export type AdminWorkspace = z.infer<typeof AdminWorkspace>;

export const WorkspaceStanding = z.strictObject({ suspended: z.boolean() });
export type WorkspaceStanding = z.infer<typeof WorkspaceStanding>;

export const AdminPerson = z
  .object({
    id: Id,
    name: z.string(),
    email: z.string(),
    isOperator: z.boolean(),
    deactivated: z.boolean(),
    secondFactor: z.boolean(),
    createdAt: Timestamp,
  })
  .meta({ id: 'AdminPerson' });
export type AdminPerson = z.infer<typeof AdminPerson>;

export const PersonChange = z
  .strictObject({ isOperator: z.boolean(), deactivated: z.boolean(), email: Email })
  .partial();
export type PersonChange = z.infer<typeof PersonChange>;

const ENDED_NOUNS = {
  sessions: 'session',
  tokens: 'token',
  mcpClients: 'MCP client',
  sshKeys: 'SSH key',
  chats: 'paired chat',
  connections: 'connection',
  schedules: 'schedule',
} as const;
const EndedKind = z.enum(Object.keys(ENDED_NOUNS) as (keyof typeof ENDED_NOUNS)[]);

const Ended = z.record(EndedKind, z.number());
export type Ended = z.infer<typeof Ended>;

export const ChangedPerson = AdminPerson.extend({
  ended: Ended.optional().describe('What a deactivation ended.'),
}).meta({ id: 'ChangedPerson' });
export type ChangedPerson = z.infer<typeof ChangedPerson>;

export function describeEnded(ended: Partial<Ended>): string {
  const counted = EndedKind.options
    .filter((kind) => ended[kind])
    .map((kind) => `${ended[kind]} ${ENDED_NOUNS[kind]}${ended[kind] === 1 ? '' : 's'}`);
  if (counted.length === 0) return 'They had nothing left to end.';
  return `That ended ${new Intl.ListFormat('en-GB').format(counted)}.`;
}

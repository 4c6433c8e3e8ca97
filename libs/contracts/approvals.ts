import { z } from 'zod';
import { ErrorBody, Id, PageQuery, Timestamp } from './common.ts';

export const MAX_OPEN_APPROVALS = 50;

const Account = z.object({ id: Id, name: z.string(), account: z.string().nullable() });

export const ApprovalSubject = z
  .discriminatedUnion('kind', [
    z.object({
      kind: z.literal('tool'),
      connection: Account,
      tool: z.string(),
      arguments: z.string().describe('JSON: exactly what will be sent.'),
      reason: z.string().describe('Why it needs approval.'),
    }),
    z.object({ kind: z.literal('command'), command: z.string(), reason: z.string() }),
    z.object({
      kind: z.literal('schedule'),
      summary: z.string().describe('The change, in words.'),
      reason: z.string(),
      plan: z.string().describe('JSON: the same change, as Roost will make it.'),
    }),
    z.object({ kind: z.literal('hosts'), hosts: z.array(z.string()) }),
    z.object({ kind: z.literal('question'), question: z.string(), choices: z.array(z.string()) }),
    z.object({
      kind: z.literal('elicitation'),
      connection: Account,
      message: z.string(),
      schema: z.record(z.string(), z.unknown()).optional().describe('JSON Schema of the form.'),
      url: z.string().optional().describe('A page to visit, in place of a form.'),
    }),
  ])
  .meta({ id: 'ApprovalSubject' });
export type ApprovalSubject = z.infer<typeof ApprovalSubject>;
export type ApprovalKind = ApprovalSubject['kind'];
export type SubjectOf<Kind extends ApprovalKind> = Extract<ApprovalSubject, { kind: Kind }>;

export const ApprovalStatus = z.enum(['pending', 'allowed', 'denied', 'expired', 'void']);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

export const ApprovalOutcome = z
  .enum(['running', 'succeeded', 'failed', 'unknown', 'not_run', 'granted', 'used'])
  .describe('What came of a yes. A command is `granted` one retry, and then `used`.');
export type ApprovalOutcome = z.infer<typeof ApprovalOutcome>;

export const Approval = z
  .object({
    id: Id,
    title: z.string(),
    subject: ApprovalSubject,
    status: ApprovalStatus,
    outcome: ApprovalOutcome.nullable(),
    bot: z.object({ id: Id, name: z.string() }),
    conversationId: Id.nullable(),
    runId: Id.nullable(),
    clientId: z.string().nullable().describe('The MCP client on whose behalf it was asked.'),
    mine: z.boolean().describe('You are the one who decides.'),
    remember: z.boolean(),
    note: z.string().nullable().describe("The decider's words, or why it is void."),
    decidedBy: z.string().nullable(),
    decidedFrom: z.string().nullable(),
    createdAt: Timestamp,
    expiresAt: Timestamp,
  })
  .meta({ id: 'Approval' });
export type Approval = z.infer<typeof Approval>;

export const ApprovalQuery = PageQuery.extend({
  show: z.enum(['pending', 'all']).default('pending'),
  bot: Id.optional(),
});
export type ApprovalQuery = z.infer<typeof ApprovalQuery>;

const FormValue = z.union([
  z.string().max(10_000),
  z.number(),
  z.boolean(),
  z.array(z.string().max(1000)).max(100),
]);

export const Decision = z.strictObject({
  verdict: z.enum(['allow', 'deny']),
  remember: z.boolean().optional().describe('With `allow`, for a tool: this bot may use it from now on.'),
  note: z
    .string()
    .trim()
    .max(4000)
    .optional()
    .describe('For the bot: a reason, or the answer to its question.'),
  form: z.record(z.string().max(200), FormValue).optional().describe("The values for a server's form."),
});
export type Decision = z.infer<typeof Decision>;

export const Decisions = Decision.omit({ form: true }).extend({ ids: z.array(Id).min(1).max(200) });
export type Decisions = z.infer<typeof Decisions>;

export const DecisionResult = z.object({ id: Id, error: ErrorBody.nullable() });
export type DecisionResult = z.infer<typeof DecisionResult>;

export const Pause = z.object({ paused: z.boolean() });
export type Pause = z.infer<typeof Pause>;

/** What allowing and remembering a tool call covers. */
export function rememberedScope(botName: string, { tool, connection }: SubjectOf<'tool'>): string {
  return `${botName} may use ${tool} on ${connection.name} with any arguments, until you withdraw it.`;
}

/** Spells out characters that would hide or reorder text, so that what is read is what is approved. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]|[\p{Cf}\u2028\u2029]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

/** All that is asked, as plain text. */
export function describeSubject(subject: ApprovalSubject): string {
  switch (subject.kind) {
    case 'tool':
      return visible(JSON.stringify(JSON.parse(subject.arguments), null, 2));
    case 'command':
      return visible(subject.command);
    case 'schedule':
      return visible(subject.summary);
    case 'hosts':
      return subject.hosts.join('\n');
    case 'question':
      return visible(subject.question);
    case 'elicitation':
      return visible([subject.message, subject.url ?? ''].join('\n').trim());
  }
}

import { z } from 'zod';
import { ErrorBody, Id, PageQuery, Timestamp } from './common.ts';

export const MAX_MESSAGE_LENGTH = 100_000;
export const MAX_ATTACHMENTS = 10;
export const MAX_ATTACHMENT_MEGABYTES = 20;
export const MAX_QUEUED_MESSAGES = 50;

export const Conversation = z
  .object({
    id: Id,
    botId: Id,
    title: z.string(),
    source: z.string().describe('Where it takes place: `chat`, `schedule`, or a chat platform.'),
    updatedAt: Timestamp,
  })
  .meta({ id: 'Conversation' });
export type Conversation = z.infer<typeof Conversation>;

const Title = z.string().trim().min(1).max(200);
export const NewConversation = z.strictObject({ title: Title.optional() });
export type NewConversation = z.infer<typeof NewConversation>;
export const ConversationChange = z.strictObject({ title: Title });
export type ConversationChange = z.infer<typeof ConversationChange>;

export const ConversationQuery = PageQuery.extend({
  search: z.string().max(200).optional().describe('Words, or their beginnings, in a title or a message.'),
});
export type ConversationQuery = z.infer<typeof ConversationQuery>;

export const Attachment = z
  .object({ id: Id, name: z.string(), mimeType: z.string(), size: z.number().int() })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof Attachment>;

export const UploadQuery = z.object({ name: z.string().trim().min(1).max(200) });
export type UploadQuery = z.infer<typeof UploadQuery>;

export const NewMessage = z
  .strictObject({
    text: z
      .string()
      .max(
        MAX_MESSAGE_LENGTH,
        `A message can be at most ${MAX_MESSAGE_LENGTH} characters. Send more as a file.`,
      ),
    attachmentIds: z.array(Id).max(MAX_ATTACHMENTS).optional(),
    idempotencyKey: z.string().min(1).max(200).optional().describe('Sending it again returns the same run.'),
  })
  .refine(
    (message) => message.text.trim() || message.attachmentIds?.length,
    'Write something, or attach a file.',
  );
export type NewMessage = z.infer<typeof NewMessage>;

export const ToolState = z.enum([
  'running',
  'waiting',
  'succeeded',
  'failed',
  'denied',
  'cancelled',
  'unknown',
]);

/** What a run has produced, in order. */
export const Part = z
  .discriminatedUnion('type', [
    z.object({ id: Id, type: z.literal('text'), text: z.string() }),
    z.object({
      id: Id,
      type: z.literal('tool'),
      name: z.string(),
      /** Absent for Hermes's own tools. */
      connection: z.object({ id: Id, name: z.string() }).optional(),
      state: ToolState,
      input: z.string().describe('JSON, cut if long.'),
      output: z.string().optional().describe('Cut if long.'),
      errorCode: z.string().optional().describe('Such as `sign_in_required`.'),
    }),
    z.object({ id: Id, type: z.literal('file'), attachment: Attachment }),
    z.object({ id: Id, type: z.literal('notice'), text: z.string() }),
    z.object({ id: Id, type: z.literal('approval'), approvalId: Id }),
  ])
  .meta({ id: 'Part' });
export type Part = z.infer<typeof Part>;
export type ToolPart = Extract<Part, { type: 'tool' }>;

export const RunStatus = z
  .enum(['queued', 'running', 'succeeded', 'failed', 'cancelled', 'interrupted', 'waiting'])
  .meta({
    id: 'RunStatus',
    description: 'All but the first two are final. `waiting` ended on an open approval.',
  });
export type RunStatus = z.infer<typeof RunStatus>;

export function isFinal(status: RunStatus): boolean {
  return status !== 'queued' && status !== 'running';
}

/** One turn: a message, and all that the bot did about it. */
export const Run = z
  .object({
    id: Id,
    conversationId: Id,
    seq: z.number().int().describe('Its place in the conversation, from 1.'),
    origin: z
      .string()
      .describe('`chat` for a person in the workspace or the API; otherwise what started it.'),
    authorName: z.string(),
    text: z.string(),
    attachments: z.array(Attachment),
    status: RunStatus,
    reason: ErrorBody.nullable().describe('Why it did not succeed.'),
    demo: z.boolean().describe('The reply came from the scripted demo model.'),
    parts: z.array(Part),
    createdAt: Timestamp,
    finishedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

/** `applyEvent` folds these into a list of runs. */
export const ConversationEvent = z
  .discriminatedUnion('type', [
    z.object({
      type: z.literal('snapshot'),
      conversation: Conversation,
      runs: z.array(Run).describe('The latest ones, oldest first.'),
      nextCursor: z.string().nullable().describe('For the earlier ones.'),
    }),
    z.object({ type: z.literal('run.queued'), run: Run }),
    z.object({ type: z.literal('run.started'), runId: Id, demo: z.boolean() }),
    z.object({ type: z.literal('text'), runId: Id, partId: Id, offset: z.number().int(), text: z.string() }),
    z.object({ type: z.literal('part'), runId: Id, part: Part }),
    z.object({ type: z.literal('run.finished'), run: Run }),
    z.object({ type: z.literal('conversation'), conversation: Conversation }),
  ])
  .meta({ id: 'ConversationEvent' });
export type ConversationEvent = z.infer<typeof ConversationEvent>;

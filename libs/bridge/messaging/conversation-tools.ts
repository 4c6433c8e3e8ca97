import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { chatsOfConversations } from '#channels';
import { Id } from '#contracts/common';
import type { Attachment } from '#contracts/conversations';
import { loadRuns } from '#conversations';
import { type Conversation, storableText, TenantDb, type Tx } from '#db';
import { notFound } from '#errors';
import type { Seat } from '../clients/seats.ts';
import { type BridgeTool, clampLimit, defineTool, integer, optionalText } from '../server/bridge-tool.ts';
import { attachmentsOf, messagesOf, readMessageId } from './messages.ts';
import { readableBy, requireReadable } from './readable.ts';

/** For all the files of one message. It is also what a client over stdio can take in one line, as base64. */
const MAX_INLINE_BYTES = 7 * 2 ** 20;

const session_key = z.string().describe('From conversations_list.');

/** Reads from Postgres alone, so none of them wakes the bot. */
@Injectable()
export class ConversationTools {
  readonly tools: BridgeTool[] = [
    defineTool({
      name: 'conversations_list',
      description: "List the bot's conversations that you may read, the latest first.",
      scopes: ['messages:read'],
      input: {
        platform: optionalText(
          'Only those there: chat (the workspace), telegram, slack, discord, schedule or mcp.',
        ),
        limit: integer(50, 'From 1 to 200.'),
        search: optionalText('Part of a title or of the name of a chat.'),
      },
      run: (input, { seat }) => this.db.run(seat.workspaceId, (tx) => listConversations(tx, seat, input)),
    }),
    defineTool({
      name: 'conversation_get',
      description: 'Show one conversation: where it takes place, and the tokens that it has used.',
      scopes: ['messages:read'],
      input: { session_key },
      run: (input, { seat }) => this.within(seat, input.session_key, showConversation),
    }),
    defineTool({
      name: 'messages_read',
      description: "Read a conversation's latest messages, oldest first.",
      scopes: ['messages:read'],
      input: { session_key, limit: integer(50, 'From 1 to 200.') },
      run: (input, { seat }) =>
        this.within(seat, input.session_key, (tx, { id }) => readMessages(tx, id, clampLimit(input.limit))),
    }),
    defineTool({
      name: 'attachments_fetch',
      description: "Fetch a message's files, as base64.",
      scopes: ['messages:read'],
      input: { session_key, message_id: z.string().describe('From messages_read or an event.') },
      run: (input, { seat }) =>
        this.within(seat, input.session_key, (tx, { id }) => fetchAttachments(tx, id, input.message_id)),
    }),
  ];

  constructor(private readonly db: TenantDb) {}

  private within(
    seat: Seat,
    key: string,
    read: (tx: Tx, conversation: Conversation) => Promise<object>,
  ): Promise<object> {
    return this.db.run(seat.workspaceId, async (tx) => read(tx, await requireReadable(tx, seat, key)));
  }
}

async function listConversations(
  tx: Tx,
  seat: Seat,
  { platform, limit, search }: { platform: string | null; limit: number; search: string | null },
): Promise<object> {
  const source = storableText(platform ?? '')
    .trim()
    .toLowerCase();
  const words = storableText(search ?? '').trim();
  const found = await tx.$queryRaw<{ id: string }[]>`
    SELECT c.id FROM conversations c
    WHERE ${readableBy(seat)} AND ${source} IN ('', c.source) AND (strpos(lower(c.title), lower(${words})) > 0 OR EXISTS (
      SELECT FROM chat_threads t JOIN chats ON chats.id = t.chat_id
      WHERE t.conversation_id = c.id AND strpos(lower(chats.name), lower(${words})) > 0))
    ORDER BY c.activity_id DESC LIMIT ${clampLimit(limit)}`;
  const rows = await tx.conversation.findMany({
    where: { id: { in: found.map(({ id }) => id) } },
    orderBy: { activityId: 'desc' },
  });
  const conversations = (await describe(tx, rows)).map(({ entry }) => entry);
  return { count: conversations.length, conversations };
}

async function describe(tx: Tx, rows: Conversation[]): Promise<{ entry: object; place: object }[]> {
  const chats = await chatsOfConversations(
    tx,
    rows.map(({ id }) => id),
  );
  const starters = await tx.user.findMany({ where: { id: { in: rows.map(({ starterId }) => starterId) } } });
  return rows.map((row) => {
    const chat = chats.get(row.id);
    const isGroup = chat?.role === 'group';
    return {
      entry: {
        session_key: row.id,
        session_id: row.id,
        platform: row.source,
        chat_type: isGroup ? 'group' : 'dm',
        display_name: row.title,
        chat_name: chat?.name ?? '',
        user_name: isGroup ? '' : ((chat ?? starters.find(({ id }) => id === row.starterId))?.name ?? ''),
        updated_at: row.updatedAt.toISOString(),
      },
      place: { chat_id: chat?.chatId ?? '', thread_id: chat?.thread ?? null },
    };
  });
}

async function showConversation(tx: Tx, conversation: Conversation): Promise<object> {
  const [described] = await describe(tx, [conversation]);
  const [{ input, output, createdAt }] = await tx.$queryRaw<
    [{ input: number; output: number; createdAt: Date }]
  >`
    SELECT coalesce(sum(input_tokens), 0)::float8 AS input, coalesce(sum(output_tokens), 0)::float8 AS output,
      uuid_extract_timestamp(${conversation.id}::uuid) AS "createdAt"
    FROM usage_calls WHERE workspace_id = ${conversation.workspaceId}::uuid
      AND day >= uuid_extract_timestamp(${conversation.id}::uuid)::date - 1
      AND conversation_id = ${conversation.id}::uuid AND state <> 'reserved'`;
  return {
    ...described?.entry,
    ...described?.place,
    created_at: createdAt.toISOString(),
    input_tokens: input,
    output_tokens: output,
    total_tokens: input + output,
  };
}

async function readMessages(tx: Tx, conversationId: string, limit: number): Promise<object> {
  const messages = (await loadRuns(tx, { conversationId }, limit))
    .reverse()
    .flatMap(messagesOf)
    .slice(-limit);
  const [{ total }] = await tx.$queryRaw<[{ total: number }]>`
    SELECT (count(*) + count(*) FILTER (WHERE finished_at IS NOT NULL AND run_has_reply(id)))::int AS total
    FROM runs WHERE conversation_id = ${conversationId}::uuid`;
  return { session_key: conversationId, count: messages.length, total_in_session: total, messages };
}

async function fetchAttachments(tx: Tx, conversationId: string, messageId: string): Promise<object> {
  const { runId, role } = readMessageId(messageId);
  const [run] = Id.safeParse(runId).success ? await loadRuns(tx, { conversationId, id: runId }) : [];
  if (!run) throw notFound('message');
  const attachments = [];
  let room = MAX_INLINE_BYTES;
  for (const file of attachmentsOf(run, role)) {
    const fits = file.size <= room;
    if (fits) room -= file.size;
    const body = fits
      ? { data: await base64Of(tx, file) }
      : { note: 'Too large for one result. Open it in the workspace.' };
    const type = /^(image|audio|video)\//.exec(file.mimeType)?.[1] ?? 'file';
    attachments.push({ type, name: file.name, mime_type: file.mimeType, size: file.size, ...body });
  }
  return { message_id: messageId, count: attachments.length, attachments };
}

async function base64Of(tx: Tx, { id }: Attachment): Promise<string> {
  return Buffer.from((await tx.attachment.findUniqueOrThrow({ where: { id } })).content).toString('base64');
}

import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { type Conversation, MAX_QUEUED_MESSAGES, type Part, type Run } from '#contracts/conversations';
import { type Conversation as ConversationRow, storableText, type Tx } from '#db';
import { conflict, notFound, RoostError } from '#errors';
import { type BotRef, placeBot, refuseBarred } from '#leases';
import { extensionPoint, Extensions, Log } from '#platform';
import { JobQueue } from '#queue';
import { Quotas } from '#quotas';
import { findAttachments } from './attachment.service.ts';
import { ConversationFeed } from './conversation-feed.ts';
import { loadRuns, toConversation, toRun } from './run-view.ts';
import { indexWords } from './search.ts';
import { runBot } from './worker-requests.ts';

export interface NewRun {
  conversationId: string;
  /** `chat`, `schedule`, `approval`, a chat platform... The bot is told. */
  origin: string;
  /** For the feature that started it, such as a schedule's id. */
  originRef?: string;
  /** Set only if a member wrote the text themselves. */
  authorId?: string;
  authorName: string;
  text: string;
  attachmentIds?: string[];
  idempotencyKey?: string;
}

export interface Submitted {
  run: Run;
  /** Call it once the transaction has committed. */
  dispatch(): void;
}

/** Throws to refuse a message before it is stored. */
export interface MessageCheck {
  check(tx: Tx, bot: BotRef, message: NewRun): Promise<void>;
}

export const messageChecks = extensionPoint<MessageCheck>();

const TITLE_LENGTH = 60;

/** The one way in for a message, whoever sends it. */
@Injectable()
export class RunQueue {
  constructor(
    private readonly jobs: JobQueue,
    private readonly feed: ConversationFeed,
    private readonly extensions: Extensions,
    private readonly quotas: Quotas,
    private readonly log: Log,
  ) {}

  async submit(tx: Tx, message: NewRun): Promise<Submitted> {
    const conversation = await lockConversation(tx, message.conversationId);
    const repeated = await findRepeat(tx, message);
    if (repeated) return { run: repeated, dispatch: () => {} };

    const bot = { workspaceId: conversation.workspaceId, botId: conversation.botId };
    await refuseBacklog(tx, conversation);
    // A continuation carries the result of something that has happened, so it is always stored.
    if (message.origin !== 'approval') {
      await refuseBarred(tx, bot.botId);
      await this.quotas.admitMessage(tx, bot.workspaceId);
    }
    for (const rule of this.extensions.of(messageChecks)) await rule.check(tx, bot, message);
    const { run, titled } = await append(tx, conversation, message);
    const dispatchJob = await this.prepareJob(tx, bot);
    return {
      run,
      dispatch: () => {
        this.log.info('a run was queued', {
          ...bot,
          conversationId: conversation.id,
          runId: run.id,
          origin: message.origin,
        });
        this.feed.publish(conversation.id, { type: 'run.queued', run });
        dispatchJob();
        if (titled) this.feed.publish(conversation.id, { type: 'conversation', conversation: titled });
      },
    };
  }

  /** Adds a finished turn that took place elsewhere. The bot reads it before its next reply here. */
  async record(tx: Tx, message: NewRun, reply: string): Promise<Submitted> {
    const conversation = await lockConversation(tx, message.conversationId);
    const repeated = await findRepeat(tx, message);
    if (repeated) return { run: repeated, dispatch: () => {} };

    const { id } = (await append(tx, conversation, message)).run;
    const part: Part = { id: newId(), type: 'text', text: storableText(reply) };
    await tx.runPart.create({
      data: { id: part.id, workspaceId: conversation.workspaceId, runId: id, position: 0, body: part },
    });
    await indexWords(tx, conversation, `${message.text} ${reply}`);
    const run = toRun(
      await tx.run.update({ where: { id }, data: { status: 'succeeded', finishedAt: new Date() } }),
      [part],
    );
    return { run, dispatch: () => this.feed.publish(conversation.id, { type: 'run.finished', run }) };
  }

  /** Asks for a bot's open runs to be stopped: all of them, or those that match. Call the result after the commit. */
  async stop(tx: Tx, bot: BotRef, only: { id?: string; conversationId?: string } = {}): Promise<() => void> {
    await tx.run.updateMany({
      where: { ...only, botId: bot.botId, finishedAt: null },
      data: { stopRequested: true },
    });
    return this.prepareJob(tx, bot);
  }

  /** The returned function has the bot's worker look at its open runs. */
  async prepareJob(tx: Tx, { workspaceId, botId }: BotRef): Promise<() => void> {
    const placement = await placeBot(tx, botId);
    return () => this.jobs.add(runBot, { workspaceId, botId }, { workerId: placement?.workerId });
  }
}

type Locked = Pick<ConversationRow, 'id' | 'workspaceId' | 'botId' | 'title' | 'lastSeq'>;

/** Messages to one conversation take turns, which gives them their order and makes repeats visible. */
async function lockConversation(tx: Tx, id: string): Promise<Locked> {
  const [conversation] = await tx.$queryRaw<Locked[]>`
    SELECT id, workspace_id AS "workspaceId", bot_id AS "botId", title, last_seq AS "lastSeq"
    FROM conversations WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  if (!conversation) throw notFound('conversation');
  return conversation;
}

async function findRepeat(
  tx: Tx,
  { conversationId, idempotencyKey, text }: NewRun,
): Promise<Run | undefined> {
  if (!idempotencyKey) return undefined;
  const [run] = await loadRuns(tx, { conversationId, idempotencyKey });
  if (!run || run.text === storableText(text)) return run;
  throw conflict(
    'idempotency_key_reused',
    'That idempotency key was used for another message.',
    'Use a new key.',
  );
}

async function refuseBacklog(tx: Tx, { id, botId, lastSeq }: Locked): Promise<void> {
  if (lastSeq < MAX_QUEUED_MESSAGES) return;
  const waiting = await tx.run.count({ where: { botId, conversationId: id, finishedAt: null } });
  if (waiting < MAX_QUEUED_MESSAGES) return;
  throw new RoostError({
    kind: 'rate_limited',
    code: 'too_many_queued',
    message: `This conversation already has ${MAX_QUEUED_MESSAGES} messages waiting.`,
    fix: 'Let the bot catch up, or stop some of them.',
  });
}

async function append(
  tx: Tx,
  conversation: Locked,
  message: NewRun,
): Promise<{ run: Run; titled?: Conversation }> {
  const { attachmentIds = [], ...fields } = message;
  const { workspaceId, botId } = conversation;
  const attachments = await findAttachments(tx, conversation.id, attachmentIds);
  const text = storableText(message.text);
  const row = await tx.run.create({
    data: { ...fields, id: newId(), workspaceId, botId, seq: conversation.lastSeq + 1, text, attachments },
  });
  const updated = await tx.conversation.update({
    where: { id: conversation.id },
    data: {
      lastSeq: row.seq,
      activityId: row.id,
      updatedAt: row.createdAt,
      title: conversation.title || titleFrom(text.trim() || (attachments[0]?.name ?? '')),
    },
  });
  return { run: toRun(row, []), titled: conversation.title ? undefined : toConversation(updated) };
}

function titleFrom(text: string): string {
  const line = text.slice(0, TITLE_LENGTH * 4).replace(/\s+/g, ' ');
  if (line.length <= TITLE_LENGTH) return line.toWellFormed();
  return `${line.slice(0, TITLE_LENGTH).replace(/ \S*$/, '').toWellFormed()}…`;
}

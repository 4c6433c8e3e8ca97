import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import type { Button } from '#chat-platforms';
import type { DeliveryState } from '#contracts/channels';
import type { ErrorBody } from '#contracts/common';
import { type NewRun, RunQueue } from '#conversations';
import { type Prisma, storableText, TenantDb, type Tx } from '#db';
import { invalid, RoostError } from '#errors';
import { LiveBus } from '#queue';
import { type Destination, findDestination } from './chat-directory.ts';
import { ChatThreads, lockChat } from './chat-threads.ts';

/** Past this a text would flood the chat, so it goes as its start and a file. */
export const MAX_CHAT_TEXT = 16_000;
const EXCERPT_LENGTH = 1500;
const MAX_WAITING = 500;
const POLL_MS = 200;

/** Carries the id of an account that has work, or null when accounts have changed. A sweep finds the same. */
export const CHAT_WORK = 'chat-work';

/** What the owner has yet to look at. */
export const UNDELIVERED = { state: { in: ['failed', 'unknown'] }, dismissed: false };

export type ChatFile = { name: string } & ({ content: Uint8Array<ArrayBuffer> } | { attachmentId: string });

export interface Content {
  /** Posting with the same key to the same chat again, within 30 days, adds nothing. */
  key: string;
  /** Markdown. */
  text?: string;
  files?: ChatFile[];
}

export interface ChatPost extends Content {
  botId: string;
  /** `platform:chat_id`, with `:thread` if wanted, or a platform alone for the owner's own chat. */
  target: string;
  /** Adds the text to that chat's conversation, as the bot's reply to this message. */
  join?: Pick<NewRun, 'origin' | 'originRef' | 'authorName' | 'text'>;
}

export interface Outgoing extends Content {
  conversationId?: string;
  runId?: string;
  buttons?: Button[];
  subject?: string;
  settlesId?: string;
}

export interface Posted {
  deliveryId: string;
  /** Call it once the transaction has committed. */
  dispatch(): void;
}

export interface Delivery {
  /** `sent` once the platform has confirmed every part. */
  state: DeliveryState;
  messageIds: string[];
  problem: ErrorBody | null;
}

const UNPAIRED: ErrorBody = {
  code: 'chat_not_paired',
  message: 'The chat or its conversation was removed, and the record of this message with it.',
  fix: 'Look in the chat.',
};

/** The one way out to a chat. The account's listener sends what is put here, in order. */
@Injectable()
export class ChatOutbox {
  constructor(
    private readonly db: TenantDb,
    private readonly bus: LiveBus,
    private readonly threads: ChatThreads,
    private readonly runs: RunQueue,
  ) {}

  /** Refuses, before it has written anything, with `chat_not_paired`, `nothing_to_send` or `outbox_full`. */
  async post(tx: Tx, { botId, target, join, ...content }: ChatPost): Promise<Posted> {
    const to = await findDestination(tx, botId, target);
    if (!content.text?.trim() && !content.files?.length)
      throw invalid('nothing_to_send', 'The message is empty.', 'Give a text or a file.');
    const repeated = await findRepeat(tx, to, content.key);
    if (repeated) return repeated;
    await refuseBacklog(tx, to);
    if (!join) return this.put(tx, to, content);

    const conversationId = await this.threads.conversationAt(tx, to);
    const sentFiles = (content.files ?? []).map(({ name }) => `(Sent the file ${name})`);
    const reply = [content.text ?? '', ...sentFiles].join('\n\n').trim();
    const recorded = await this.runs.record(tx, { ...join, conversationId }, reply);
    const posted = await this.put(tx, to, { ...content, conversationId });
    return {
      deliveryId: posted.deliveryId,
      dispatch() {
        recorded.dispatch();
        posted.dispatch();
      },
    };
  }

  /** For this library's own messages, which have been checked already. */
  async put(tx: Tx, to: Destination, message: Outgoing): Promise<Posted> {
    const repeated = await findRepeat(tx, to, message.key);
    if (repeated) return repeated;
    const { workspaceId, accountId, id: chatId } = to.chat;
    const { key, conversationId } = message;
    const deliveryId = newId();
    const shared = { workspaceId, accountId, chatId, thread: to.thread, deliveryId, key, conversationId };
    await tx.outboxRow.createMany({
      data: partsOf(message).map((fields, part) => ({ ...shared, ...fields, id: newId(), part })),
    });
    return { deliveryId, dispatch: () => this.nudge(accountId) };
  }

  nudge(accountId: string | null): void {
    this.bus.publish(CHAT_WORK, accountId);
  }

  async read(tx: Tx, deliveryId: string): Promise<Delivery> {
    const rows = await tx.outboxRow.findMany({
      where: { deliveryId },
      select: { state: true, messageIds: true, problem: true },
      orderBy: { part: 'asc' },
    });
    if (rows.length === 0) return { state: 'unknown', messageIds: [], problem: UNPAIRED };
    const worst = ['sending', 'queued', 'unknown', 'failed']
      .map((state) => rows.find((row) => row.state === state))
      .find(Boolean);
    return {
      state: shownState(worst?.state ?? 'sent'),
      messageIds: rows.flatMap((row) => row.messageIds),
      problem: (worst?.problem ?? null) as ErrorBody | null,
    };
  }

  /** What the platform confirmed. If the time runs out the state is `queued`, and Roost keeps trying. */
  async wait(workspaceId: string, deliveryId: string, timeoutMs = 30_000): Promise<Delivery> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const delivery = await this.db.run(workspaceId, (tx) => this.read(tx, deliveryId));
      if (delivery.state !== 'queued' || performance.now() >= deadline) return delivery;
      await delay(POLL_MS);
    }
  }
}

export function shownState(state: string): DeliveryState {
  return state === 'sending' ? 'queued' : (state as DeliveryState);
}

async function findRepeat(tx: Tx, { chat }: Destination, key: string): Promise<Posted | undefined> {
  await lockChat(tx, chat.id);
  const row = await tx.outboxRow.findFirst({ where: { chatId: chat.id, key }, select: { deliveryId: true } });
  return row ? { deliveryId: row.deliveryId, dispatch: () => {} } : undefined;
}

async function refuseBacklog(tx: Tx, { chat }: Destination): Promise<void> {
  if ((await tx.outboxRow.count({ where: { chatId: chat.id, finishedAt: null } })) < MAX_WAITING) return;
  throw new RoostError({
    kind: 'rate_limited',
    code: 'outbox_full',
    message: `That chat already has ${MAX_WAITING} messages waiting to be sent.`,
    fix: "Look at the outbox on the bot's Channels tab.",
  });
}

type Part = Partial<Prisma.OutboxRowCreateManyInput>;

function partsOf({ text = '', files = [], buttons, runId, subject, settlesId }: Outgoing): Part[] {
  const fileParts = files.map(({ name, ...source }): Part => ({ fileName: storableText(name), ...source }));
  if (!text.trim()) return fileParts;
  const fields = { buttons: buttons?.map((button) => ({ ...button })), runId, subject, settlesId };
  if (text.length <= MAX_CHAT_TEXT) return [{ ...fields, text: storableText(text) }, ...fileParts];
  return [
    {
      ...fields,
      text: storableText(
        `The whole text is in the file below. It begins:\n\n${text.slice(0, EXCERPT_LENGTH)}…`,
      ),
    },
    { fileName: 'message.md', content: new TextEncoder().encode(text) },
    ...fileParts,
  ];
}

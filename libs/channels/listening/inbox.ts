import { Injectable } from '@nestjs/common';
import type { ChatEvent } from '#chat-platforms';
import type { Tx } from '#db';
import { RoostError, unavailable } from '#errors';
import { Log, SecretBox } from '#platform';
import type { Destination, KnownChat } from '../chat-directory.ts';
import { ChatOutbox } from '../outbox.ts';
import { secretsOf } from '../platforms.ts';
import { failure } from '../wording.ts';
import { participants } from './admission.ts';
import { Answers } from './answers.ts';
import type { Arrival } from './arrival.ts';
import type { HeldAccount } from './held-account.ts';
import { MessageHandler } from './message-handler.ts';

/** How long an event that cannot be handled may hold up those behind it. */
const PATIENCE_MS = 5 * 60_000;
const RETRY_SECONDS = 2;

/** Takes stored events in the order of their arrival, and handles each once. */
@Injectable()
export class Inbox {
  /** When each account's present event first failed. */
  private readonly trouble = new WeakMap<HeldAccount, Map<string, number>>();

  constructor(
    private readonly messages: MessageHandler,
    private readonly answers: Answers,
    private readonly outbox: ChatOutbox,
    private readonly secrets: SecretBox,
    private readonly log: Log,
  ) {}

  /** Returns how long to wait before the next call. */
  async handleNext(account: HeldAccount, type: ChatEvent['type']): Promise<number> {
    const next = await account.fenced((tx) => this.readNext(tx, account, type));
    if (!next) return Infinity;
    const { event, person, chat } = next;
    const commit: Arrival['commit'] = (work) =>
      account.fenced(async (tx) => {
        const where = { accountId: account.id, eventId: event.id };
        await tx.chatEventRow.updateMany({ where, data: { sealedEvent: null } });
        return work(tx);
      });
    // They were unpaired while it waited.
    if (!person || !chat) return commit(() => Promise.resolve(0));

    const to: Destination = { chat, thread: event.thread ?? '' };
    const answer: Arrival['answer'] = (tx, text) =>
      this.outbox.put(tx, to, { key: `event:${event.id}`, text });
    const arrival = { account, person, to, commit, answer };
    try {
      await (event.type === 'message'
        ? this.messages.handle(arrival, event)
        : this.answers.press(arrival, event));
    } catch (error) {
      account.signal.throwIfAborted();
      const waitMs = this.retryAfter(account, event.id, error);
      if (waitMs) return waitMs;
      await commit((tx) => answer(tx, failure(error instanceof RoostError ? error : unhandled())));
    }
    this.trouble.get(account)?.delete(event.id);
    return 0;
  }

  private async readNext(
    tx: Tx,
    account: HeldAccount,
    type: ChatEvent['type'],
  ): Promise<{ event: ChatEvent; person?: KnownChat; chat?: KnownChat } | undefined> {
    const isPress = { eventId: { startsWith: 'press:' } };
    const row = await tx.chatEventRow.findFirst({
      where: {
        accountId: account.id,
        sealedEvent: { not: null },
        ...(type === 'button' ? isPress : { NOT: isPress }),
      },
      orderBy: { position: 'asc' },
    });
    if (!row?.sealedEvent) return undefined;
    const event = JSON.parse(this.secrets.open(row.sealedEvent, secretsOf(account))) as ChatEvent;
    return { event, ...(await participants(tx, account.id, event)) };
  }

  /** Nothing, if the error is final or has lasted too long. */
  private retryAfter(account: HeldAccount, eventId: string, error: unknown): number | undefined {
    const known = error instanceof RoostError ? error : undefined;
    if (known && !['chat_unreachable', 'chat_rate_limited'].includes(known.code)) return undefined;
    if (!known) this.log.warn('a chat event was not handled', { accountId: account.id, error });
    const since = this.trouble.get(account) ?? new Map<string, number>();
    const first = since.get(eventId) ?? performance.now();
    this.trouble.set(account, since.set(eventId, first));
    return performance.now() - first < PATIENCE_MS
      ? (known?.retryAfterSeconds ?? RETRY_SECONDS) * 1000
      : undefined;
  }
}

function unhandled(): RoostError {
  return unavailable('internal_error', 'Your message could not be given to the bot.', 'Send it again.');
}

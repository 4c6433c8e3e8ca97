import { addAbortListener } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ChatError, unreachable } from './chat-error.ts';
import { type Cursor, readCursor } from './cursor.ts';
import type { ChatEvent, ChatPlatform, ListenOptions, ListenStatus } from './types.ts';

const MAX_WAITING = 5000;
const STABLE_AFTER_MS = 30_000;
/** Covers clocks that differ and events that overtake each other. */
const OVERLAP_MS = 10_000;
/** How far this machine's clock may be ahead of the platform's. */
const CLOCK_MARGIN_MS = 5 * 60_000;
const MAX_GAP_MS = 7 * 24 * 3600_000;

function asChatError(error: unknown): ChatError {
  if (error instanceof ChatError) return error;
  const fix = 'It is being tried again. If this lasts, ask the operator to check the database.';
  const failure = new ChatError(
    'not_sent',
    'chat_store_failed',
    'An incoming message could not be stored.',
    fix,
  );
  return Object.assign(failure, { cause: error });
}

/** A NUL or half a surrogate pair would make a database refuse the event for ever. */
function storable(event: ChatEvent): ChatEvent {
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replaceAll('\0', '').toWellFormed() : value;
  return JSON.parse(JSON.stringify(event, clean)) as ChatEvent;
}

/** What listening has in common: reconnecting, storing in order, the cursor and the status. */
export class Listener {
  readonly signal: AbortSignal;
  private readonly messages = pLimit(1);
  private readonly presses = pLimit(1);
  private readonly reports = pLimit(1);
  private position: Cursor = { version: 1, bot: '', at: Date.now() };
  private lastStatus = '';
  private connectedAt: number | undefined;

  constructor(
    private readonly platform: string,
    private readonly options: ListenOptions,
    private readonly retryDelayMs = 1000,
  ) {
    this.signal = options.signal;
  }

  get cursor(): Cursor {
    return this.position;
  }

  /** Repeats `connection`, which lasts as long as one connection does, until the signal aborts. */
  async run(connection: () => Promise<void>): Promise<void> {
    for (let failures = 0; !this.signal.aborted; failures++) {
      const error = await connection().then(
        () => unreachable(this.platform, 'connection closed'),
        asChatError,
      );
      if (Date.now() - (this.connectedAt ?? Infinity) > STABLE_AFTER_MS) failures = 0;
      this.connectedAt = undefined;
      await this.backOff(error, failures);
      await Promise.all([this.messages(() => {}), this.presses(() => {})]);
    }
    await this.reports(() => {});
  }

  /** Takes up the stored cursor, now that it is known whose it must be. */
  async identify(bot: string): Promise<void> {
    if (this.position.bot === bot) return;
    const stored = readCursor(this.options.cursor, bot);
    if (stored) this.position = stored;
    else await this.advance({ bot });
  }

  connected(): void {
    this.connectedAt ??= Date.now();
    this.report({ state: 'connected' });
  }

  /** Waits for a connection to end, or for the signal. */
  async until(ended: Promise<unknown>): Promise<void> {
    const aborted = Promise.withResolvers<unknown>();
    const subscription = addAbortListener(this.signal, aborted.resolve);
    await Promise.race([ended, aborted.promise]).finally(() => subscription[Symbol.dispose]());
  }

  /** When true, drop the connection: the platform and its history keep the rest. */
  get overloaded(): boolean {
    return this.messages.pendingCount + this.presses.pendingCount >= MAX_WAITING;
  }

  /** Runs `task` after the earlier ones, again and again until it succeeds. Never rejects. */
  inOrder(task: () => Promise<void>): Promise<void> {
    return this.messages(() => this.persist(task));
  }

  /** A press must be acknowledged within three seconds, so it does not queue behind messages. */
  urgently(task: () => Promise<void>): Promise<void> {
    return this.presses(() => this.persist(task));
  }

  async store(event: ChatEvent): Promise<void> {
    await this.options.onEvent(storable(event));
  }

  async advance(change: Partial<Cursor>): Promise<void> {
    const next = { ...this.position, ...change, at: Math.max(this.position.at, change.at ?? 0) };
    await this.options.onCursor(JSON.stringify(next));
    this.position = next;
  }

  async fillGap(catchUp: ChatPlatform['catchUp']): Promise<void> {
    const now = Date.now();
    const since = new Date(Math.max(this.position.at - OVERLAP_MS, now - MAX_GAP_MS));
    const missed = await catchUp((await this.options.chats?.()) ?? [], since, this.signal);
    for (const message of missed) {
      this.signal.throwIfAborted();
      await this.store(message);
    }
    // Not as far as the last message found: a chat that was read early may have had an earlier one since.
    await this.advance({ at: now - CLOCK_MARGIN_MS });
  }

  private async persist(task: () => Promise<void>): Promise<void> {
    for (let failures = 0; !this.signal.aborted; failures++) {
      try {
        await task();
        if (failures > 0 && this.connectedAt) this.connected();
        return;
      } catch (error) {
        await this.backOff(asChatError(error), failures);
      }
    }
  }

  private async backOff(error: ChatError, failures: number): Promise<void> {
    if (this.signal.aborted) return;
    this.report({ state: error.outcome === 'refused' ? 'blocked' : 'retrying', error });
    // Discord bans an address that sends many bad tokens. A new token starts a new listener, so it need not wait.
    const longest = error.code === 'chat_bad_token' ? 900 : 60;
    const delay = this.retryDelayMs * Math.min(2 ** failures, longest) * (0.5 + Math.random() / 2);
    const wait = Math.max(delay, (error.retryAfterSeconds ?? 0) * 1000);
    await setTimeout(wait, undefined, { signal: this.signal }).catch(() => {});
  }

  private report(status: ListenStatus): void {
    const summary = 'error' in status ? status.error.code : status.state;
    if (summary === this.lastStatus) return;
    this.lastStatus = summary;
    // A status that could not be recorded must not stop the messages.
    this.reports(async () => this.options.onStatus?.(status)).catch(() => (this.lastStatus = ''));
  }
}

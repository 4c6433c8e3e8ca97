import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { ErrorBody } from '#contracts/common';
import type { ConversationEvent, Part, RunStatus } from '#contracts/conversations';
import type { Run } from '#db';
import { type RoostError, tooLarge } from '#errors';
import type { CurrentRun } from '#helper';
import type { HeldBot } from '#leases';
import { MAX_REPLY_CHARACTERS, Transcript } from './transcript.ts';

export interface Outcome {
  status: Exclude<RunStatus, 'queued' | 'running'>;
  reason: ErrorBody | null;
}

export function outcomeOf(status: Outcome['status'], { code, message, fix }: ErrorBody): Outcome {
  return { status, reason: { code, message, fix } };
}

export const STOPPED = outcomeOf('cancelled', {
  code: 'stopped',
  message: 'This run was stopped.',
  fix: 'Send a message to carry on.',
});
export const WORKER_STOPPED = outcomeOf('interrupted', {
  code: 'worker_stopped',
  message: "The bot's worker stopped during this run.",
  fix: 'Your message is kept. Ask the bot to carry on.',
});

const SAVE_AFTER_MS = 1000;

/** A run that this worker is executing. */
export class ActiveRun implements CurrentRun {
  readonly transcript: Transcript;
  private readonly stopped = new AbortController();
  readonly signal = this.stopped.signal;
  /** Writes to the run take turns, so that an older batch never lands on a newer one. */
  readonly inTurn = pLimit(1);
  modelFailure: RoostError | undefined;
  /** Set by whatever stopped it early. The first cause wins. */
  forcedOutcome: Outcome | undefined;
  /** Nothing has been done for it that would be lost, or done twice, if it started afresh. */
  isRepeatable = true;
  /** It is to be queued again, in place of ending. */
  isGivenBack = false;
  waiting = false;
  demo = false;
  private saveTimer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    readonly bot: HeldBot,
    readonly info: Run,
    readonly announce: (event: ConversationEvent) => void,
    stored: Part[] = [],
  ) {
    this.transcript = new Transcript(info, announce, stored);
    setMaxListeners(0, this.signal);
  }

  get wasStopped(): boolean {
    return this.forcedOutcome !== undefined;
  }

  get parts(): readonly Part[] {
    return this.transcript.parts;
  }

  get isFull(): boolean {
    return this.transcript.isFull;
  }

  say(text: string): void {
    if (this.signal.aborted) return;
    if (this.transcript.textLength + text.length > MAX_REPLY_CHARACTERS) {
      return this.fail(
        tooLarge(
          'reply_too_long',
          `A reply can be at most ${MAX_REPLY_CHARACTERS} characters.`,
          'Ask for a file.',
        ),
      );
    }
    this.transcript.addText(text);
    this.saveSoon();
  }

  show(part: Part): void {
    if (this.closed) return;
    this.isRepeatable = false;
    this.transcript.show(part);
    this.saveSoon();
  }

  fail(reason: RoostError): void {
    this.stop(outcomeOf('failed', reason));
  }

  markWaiting(): void {
    this.waiting = true;
  }

  stop(outcome: Outcome): void {
    this.forcedOutcome ??= outcome;
    this.stopped.abort();
  }

  /** For a run that still waits for its sandbox. */
  giveBack(): void {
    if (this.wasStopped) return;
    this.isGivenBack = true;
    this.stop(WORKER_STOPPED);
  }

  /** Nothing is added after this. */
  close(): void {
    this.closed = true;
    clearTimeout(this.saveTimer);
    this.stopped.abort();
  }

  save(): Promise<void> {
    return this.inTurn(async () => {
      if (this.closed || this.transcript.isSaved) return;
      const committed = await this.bot.fenced(async (tx) => {
        if (this.demo) await tx.run.updateMany({ where: { id: this.info.id }, data: { demo: true } });
        return this.transcript.save(tx);
      });
      committed();
    });
  }

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => {
      this.saveTimer = undefined;
      // What fails to save stays unsaved, and goes with the next batch or with the run's end.
      this.save().catch(() => {});
    }, SAVE_AFTER_MS);
  }
}

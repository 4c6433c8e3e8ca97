import { setTimeout as delay } from 'node:timers/promises';
import { unavailable } from '#errors';

export interface Room {
  /** Whether one more fits beside those that are starting. It may put an idle one to sleep to find out. */
  makeRoom(starting: number): Promise<boolean>;
  /** How many of a workspace's runs are at work here. */
  workingFor(workspaceId: string): number;
}

export interface AdmissionLimits {
  /** More wakes at once than this only make each of them slower. */
  atOnce: number;
  maxWaitMs: number;
  recheckMs: number;
}

interface Waiter {
  workspaceId: string;
  signal: AbortSignal;
  admit(): void;
}

/** The line for a wake. When there is room, it goes to the workspace that has least here, and within that to the oldest. */
export class Admission {
  private readonly line = new Set<Waiter>();
  private readonly starting = new Set<Waiter>();
  private advancing = false;

  constructor(
    private readonly room: Room,
    private readonly limits: AdmissionLimits,
  ) {}

  get waiting(): number {
    return this.line.size;
  }

  signals(): Set<AbortSignal> {
    return new Set(this.line.values().map(({ signal }) => signal));
  }

  async enter<T>(workspaceId: string, signal: AbortSignal, wake: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const turn = Promise.withResolvers<void>();
    const waiter = { workspaceId, signal, admit: turn.resolve };
    const giveUp = (): void => turn.reject(signal.aborted ? signal.reason : overloaded());
    const timer = setTimeout(giveUp, this.limits.maxWaitMs);
    signal.addEventListener('abort', giveUp);
    this.line.add(waiter);
    void this.advance();
    try {
      await turn.promise;
      return await wake();
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      this.line.delete(waiter);
      this.starting.delete(waiter);
      void this.advance();
    }
  }

  private async advance(): Promise<void> {
    if (this.advancing) return;
    this.advancing = true;
    try {
      while (this.line.size > 0 && this.starting.size < this.limits.atOnce) {
        if (await this.room.makeRoom(this.starting.size)) this.admitNext();
        else await delay(this.limits.recheckMs);
      }
    } finally {
      this.advancing = false;
    }
  }

  private admitNext(): void {
    const starting = Map.groupBy(this.starting, (waiter) => waiter.workspaceId);
    const [next] = [...Map.groupBy(this.line, (waiter) => waiter.workspaceId)]
      .map(([id, [oldest]]) => ({
        oldest,
        share: this.room.workingFor(id) + (starting.get(id)?.length ?? 0),
      }))
      .sort((a, b) => a.share - b.share);
    if (!next?.oldest) return;
    this.line.delete(next.oldest);
    this.starting.add(next.oldest);
    // To the back, so that workspaces with equal shares take turns.
    for (const waiter of [...this.line].filter(
      ({ workspaceId }) => workspaceId === next.oldest?.workspaceId,
    )) {
      this.line.delete(waiter);
      this.line.add(waiter);
    }
    next.oldest.admit();
  }
}

function overloaded(): Error {
  return unavailable(
    'overloaded',
    'Roost is too busy to wake this bot.',
    'Your message is kept. Try again later, or ask the operator to add a worker.',
  );
}

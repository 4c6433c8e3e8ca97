import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

/** A connection that died without a word can keep a query waiting for a quarter of an hour. */
const PATIENCE_MS = 5000;

type FindAny = (queries: string[]) => Promise<boolean[]>;

/** Asks for all the sweeps at once whether they may have work, so that an idle worker makes one query instead of ten. */
export class Lookout {
  private readonly looked = new EventEmitter().setMaxListeners(0);
  private fruitless = new Set<string>();

  constructor(
    private readonly findAny: FindAny,
    private readonly patienceMs = PATIENCE_MS,
  ) {}

  async watch(queries: string[], everyMs: number, stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      // If it cannot be told, the sweeps run, and report what is wrong.
      const overdue = setTimeout(() => this.holdBack([]), this.patienceMs).unref();
      const found = await this.findAny(queries).catch((): boolean[] => []);
      clearTimeout(overdue);
      this.holdBack(queries.filter((_, index) => found[index] === false));
      await delay(everyMs, undefined, { ref: false });
    }
  }

  /** Resolves at once, unless the query found nothing when it was last asked. */
  async untilFound(query: string): Promise<void> {
    while (this.fruitless.has(query)) await once(this.looked, 'looked');
  }

  private holdBack(fruitless: string[]): void {
    this.fruitless = new Set(fruitless);
    this.looked.emit('looked');
  }
}

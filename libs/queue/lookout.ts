import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

type FindAny = (queries: string[]) => Promise<boolean[]>;

/** Asks for all the sweeps at once whether they may have work, so that an idle worker makes one query instead of ten. */
export class Lookout {
  private readonly looked = new EventEmitter().setMaxListeners(0);
  private fruitless = new Set<string>();

  constructor(private readonly findAny: FindAny) {}

  async watch(queries: string[], everyMs: number, stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      // If it cannot be told, the sweeps run, and report what is wrong.
      const found = await this.findAny(queries).catch((): boolean[] => []);
      this.fruitless = new Set(queries.filter((_, index) => found[index] === false));
      this.looked.emit('looked');
      await delay(everyMs, undefined, { ref: false });
    }
  }

  /** Resolves at once, unless the query found nothing when it was last asked. */
  async untilFound(query: string): Promise<void> {
    while (this.fruitless.has(query)) await once(this.looked, 'looked');
  }
}

import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Probe } from '#db';
import { extensionPoint, Extensions, Log } from '#platform';
import { Lookout } from './lookout.ts';

const LOOK_EVERY_MS = 1000;

/**
 * A reconciler: it finds work in Postgres that a lost job or a dead worker left behind. Every worker runs
 * every sweep, at start and then on a timer, so a sweep must be safe beside itself and cheap when idle.
 */
export interface Sweep {
  readonly everyMs: number;
  /**
   * For a frequent sweep of Postgres: it runs only while this query finds a row. The query must find one whenever there
   * is work, and is asked every second, so it should read a partial index that is empty when all is quiet.
   */
  readonly onlyIf?: string;
  sweep(): Promise<void>;
}

export const sweeps = extensionPoint<Sweep>();

@Injectable()
export class SweepRunner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopped = new AbortController();
  private readonly lookout: Lookout;

  constructor(
    private readonly extensions: Extensions,
    private readonly log: Log,
    probe: Probe,
  ) {
    this.lookout = new Lookout((queries) => probe.findAny(queries));
  }

  onApplicationBootstrap(): void {
    const all = this.extensions.of(sweeps);
    const queries = all.flatMap((sweep) => sweep.onlyIf ?? []);
    void this.lookout.watch(queries, LOOK_EVERY_MS, this.stopped.signal);
    for (const sweep of all) void this.repeat(sweep);
  }

  onModuleDestroy(): void {
    this.stopped.abort();
  }

  private async repeat(sweep: Sweep): Promise<void> {
    while (!this.stopped.signal.aborted) {
      try {
        await sweep.sweep();
      } catch (error) {
        this.log.error('a sweep failed', { sweep: sweep.constructor.name, error });
      }
      await delay(sweep.everyMs, undefined, { ref: false });
      if (sweep.onlyIf) await this.lookout.untilFound(sweep.onlyIf);
    }
  }
}

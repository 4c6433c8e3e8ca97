import { setTimeout as delay } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { extensionPoint, Extensions, Log } from '#platform';

/**
 * A reconciler: it finds work in Postgres that a lost job or a dead worker left behind. Every worker runs
 * every sweep, at start and then on a timer, so a sweep must be safe beside itself and cheap when idle.
 */
export interface Sweep {
  readonly everyMs: number;
  sweep(): Promise<void>;
}

export const sweeps = extensionPoint<Sweep>();

@Injectable()
export class SweepRunner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopped = new AbortController();

  constructor(
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    for (const sweep of this.extensions.of(sweeps)) void this.repeat(sweep);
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
    }
  }
}

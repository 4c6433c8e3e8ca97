import { Extends, Log } from '#platform';
import { LiveBus, type Sweep, sweeps } from '#queue';
import { type SessionNotice, SESSIONS_CHANNEL } from '../connection-signals.ts';
import { ServerSandboxes } from '../stdio/server-sandboxes.ts';
import { ConnectionPool } from './connection-pool.ts';

/** Closes idle sessions, and those of changed connections, which no call could use any more. */
@Extends(sweeps)
export class PoolUpkeep implements Sweep {
  readonly everyMs = 5000;
  private isListening = false;

  constructor(
    private readonly pool: ConnectionPool,
    private readonly sandboxes: ServerSandboxes,
    private readonly bus: LiveBus,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    await this.pool.closeIdle();
    if (this.isListening) return;
    await this.bus.subscribe<SessionNotice>(SESSIONS_CHANNEL, {
      onMessage: (notice) => this.log.background('closing a connection', this.heard(notice)),
      onLost: () => (this.isListening = false),
    });
    this.isListening = true;
  }

  private async heard(notice: SessionNotice): Promise<void> {
    await this.pool.closeOutdated(notice);
    if (notice.removed) await this.sandboxes.erase(notice.id);
  }
}

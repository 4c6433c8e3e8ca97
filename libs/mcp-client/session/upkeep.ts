import type { ConnectionError } from '../connection-error.ts';
import { DEFAULTS, type ServerEntry } from '../server-entry.ts';
import { toMs } from '../timing.ts';
import { connectTimeoutMs } from './discover.ts';
import type { Session } from './session.ts';

export interface UpkeepEvents {
  onDead(error: ConnectionError): void;
  /** The process is unused or old, and no call is running. */
  onRecycle(): void;
}

const LONGEST_PING_MS = 30_000;

/** The timers of one session: liveness checks and recycling. None of them ever ends a running call. */
export class Upkeep {
  private running = 0;
  private started = 0;
  private old = false;
  private stopped = false;
  private keepalive: NodeJS.Timeout | undefined;
  private idle: NodeJS.Timeout | undefined;
  private lifetime: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Session,
    private readonly entry: ServerEntry,
    private readonly events: UpkeepEvents,
  ) {
    const seconds =
      entry.transport === 'in-process' ? 0 : (entry.keepaliveSeconds ?? DEFAULTS.keepaliveSeconds);
    if (seconds > 0) this.keepalive = setTimeout(() => void this.check(), toMs(seconds)).unref();
    if (entry.transport !== 'stdio') return;
    if (entry.idleTimeoutSeconds)
      this.idle = setTimeout(() => this.recycle(), toMs(entry.idleTimeoutSeconds)).unref();
    if (entry.maxLifetimeSeconds) {
      this.lifetime = setTimeout(() => {
        this.old = true;
        this.recycle();
      }, toMs(entry.maxLifetimeSeconds)).unref();
    }
  }

  callStarted(): void {
    this.running++;
    this.started++;
  }

  callEnded(): void {
    if (--this.running > 0 || this.stopped) return;
    if (this.old) this.recycle();
    else this.idle?.refresh();
  }

  stop(): void {
    this.stopped = true;
    for (const timer of [this.keepalive, this.idle, this.lifetime]) clearTimeout(timer);
  }

  private recycle(): void {
    if (this.running === 0) this.events.onRecycle();
  }

  private async check(): Promise<void> {
    const failure = this.running === 0 ? await this.ping() : undefined;
    if (this.stopped) return;
    if (failure) this.events.onDead(failure);
    else this.keepalive!.refresh();
  }

  private async ping(): Promise<ConnectionError | undefined> {
    const { session, started } = this;
    const { heard } = session;
    const timeoutMs = Math.min(connectTimeoutMs(this.entry), LONGEST_PING_MS);
    try {
      await session.request(session.stateless ? 'server/discover' : 'ping', {}, { timeoutMs });
      return undefined;
    } catch (thrown) {
      const error = thrown as ConnectionError;
      if (error.endsSession || error.code === 'sign_in_required' || error.status === 401) return error;
      // Any reply proves life, except a gateway's report that there is none.
      if (error.status !== undefined) return error.status >= 502 && error.status <= 504 ? error : undefined;
      // A server that does one thing at a time cannot answer during a call that began meanwhile.
      if (session.heard !== heard || this.started !== started || error.code === 'bad_reply') return undefined;
      if (error.code !== 'call_timeout') return error;
      const message = `The server did not answer a liveness check in ${timeoutMs / 1000} s.`;
      return error.with({
        code: 'not_responding',
        message,
        fix: 'It is being reconnected. If this goes on, look at its log.',
      });
    }
  }
}

import { EventEmitter } from 'node:events';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import pg from 'pg';
import { Log, Settings } from '#platform';

/** Hears Postgres announce a bot's events as they commit. One connection, opened when a client first waits. */
@Injectable()
export class EventAlerts implements OnApplicationShutdown {
  private readonly bots = new EventEmitter().setMaxListeners(0);
  private listening: { client: pg.Client; ready: Promise<unknown> } | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async subscribe(botId: string, alert: () => void): Promise<() => void> {
    await (this.listening ??= this.listen()).ready;
    this.bots.on(botId, alert);
    return () => void this.bots.off(botId, alert);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.listening?.client.end();
  }

  private listen(): { client: pg.Client; ready: Promise<unknown> } {
    const client = new pg.Client({
      connectionString: this.settings.databaseUrl,
      keepAlive: true,
      connectionTimeoutMillis: 10_000,
    });
    // Those who wait now fall back on their slow check, and the next one connects again.
    const lost = (error: unknown): void => {
      if (this.listening?.client !== client) return;
      this.listening = undefined;
      this.log.warn('alerts of MCP events were lost', { error });
      client.end().catch(() => {});
    };
    client.on('error', lost).on('notification', ({ payload = '' }) => this.bots.emit(payload));
    return {
      client,
      ready: client
        .connect()
        .then(() => client.query('LISTEN mcp_events'))
        .catch(lost),
    };
  }
}

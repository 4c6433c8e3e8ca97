import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { TenantDb } from '#db';
import { conflict, type RoostError } from '#errors';
import type { HeldBot } from '#leases';
import type { McpTool, SavedTools } from '#mcp-client';
import { Log, Settings } from '#platform';
import type { ConnectionInfo } from '../connection-info.ts';
import type { SessionNotice } from '../connection-signals.ts';
import { savedOffer } from '../saved-tools.ts';
import { ConnectionOpener } from './connection-opener.ts';
import { ConnectionRecords } from './connection-records.ts';
import { PooledSession, type SessionCallOptions } from './pooled-session.ts';

const PoolSettings = z.object({ ROOST_CONNECTION_IDLE_SECONDS: z.coerce.number().min(0).default(600) });

/** Which session a bot uses. Bots share one, unless it has a bot's working folder. */
export interface SessionRequest {
  key: string;
  connection: ConnectionInfo;
  workBotId: string | undefined;
}

export function sessionRequest(connection: ConnectionInfo, workBotId: string | undefined): SessionRequest {
  return {
    key: [connection.workspaceId, connection.id, connection.revision, workBotId].join('/'),
    connection,
    workBotId,
  };
}

export function connectionChanged(name: string): RoostError {
  return conflict(
    'connection_changed',
    `${name} was changed or taken away, so the call was not made.`,
    'Try again in the next message.',
  );
}

/** This worker's open sessions. None is opened until a call needs it. */
@Injectable()
export class ConnectionPool implements OnApplicationShutdown {
  private readonly sessions = new Map<string, PooledSession>();
  private readonly opening = new Map<string, Promise<PooledSession>>();
  private readonly idleMs: number;

  constructor(
    private readonly db: TenantDb,
    private readonly opener: ConnectionOpener,
    private readonly records: ConnectionRecords,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.idleMs = settings.read(PoolSettings).ROOST_CONNECTION_IDLE_SECONDS * 1000;
  }

  /** The result is shaped for an agent, with the connection's credentials taken out. */
  call(
    bot: HeldBot,
    request: SessionRequest,
    tool: McpTool,
    input: Record<string, unknown>,
    options: SessionCallOptions,
  ): Promise<CallToolResult> {
    const session = this.sessions.get(request.key);
    if (session) return session.call(request.connection, tool, input, options);
    return this.open(bot, request).then((opened) => opened.call(request.connection, tool, input, options));
  }

  closeIdle(): Promise<void> {
    return this.close((session) => session.isIdleFor(this.idleMs));
  }

  /** Calls that are running finish first, unless the connection is gone. */
  closeOutdated({ id, revision = Infinity, removed }: SessionNotice): Promise<void> {
    return this.close((session) => session.id === id && session.revision < revision, removed);
  }

  /** After the worker has let its runs finish, whose calls need their sessions. */
  onApplicationShutdown(): Promise<void> {
    return this.close(() => true, true);
  }

  private async close(matches: (session: PooledSession) => boolean, atOnce = false): Promise<void> {
    const closing = [...this.sessions].filter(([, session]) => matches(session));
    for (const [key] of closing) this.sessions.delete(key);
    await Promise.all(closing.map(([, session]) => session.close(atOnce)));
  }

  /** Without the lease, the bot's folder is no longer this worker's to write to. */
  private closeWithLease({ signal }: HeldBot, session: PooledSession): void {
    const close = (): void =>
      this.log.background(
        'closing a server',
        this.close((each) => each === session, true),
      );
    if (signal.aborted) close();
    else signal.addEventListener('abort', close);
  }

  private open(bot: HeldBot, request: SessionRequest): Promise<PooledSession> {
    let opening = this.opening.get(request.key);
    if (!opening) {
      opening = this.create(bot, request).finally(() => this.opening.delete(request.key));
      this.opening.set(request.key, opening);
    }
    return opening;
  }

  private async create(bot: HeldBot, { key, connection, workBotId }: SessionRequest): Promise<PooledSession> {
    const { workspaceId, id, revision } = connection;
    const [row, offer] = await this.db.run(
      workspaceId,
      async (tx) => [await tx.connection.findUnique({ where: { id } }), await savedOffer(tx, id)] as const,
    );
    if (row?.revision !== revision) throw connectionChanged(connection.name);
    this.log.background('closing outdated sessions', this.closeOutdated({ id, revision }));
    const saved = offer ? (JSON.parse(offer) as SavedTools) : undefined;
    const session = new PooledSession(
      connection,
      await this.opener.open(row, workBotId ? bot : undefined),
      saved,
      (finding) =>
        this.records
          .store({ workspaceId, id, revision }, finding)
          .catch((error: unknown) => this.log.error('a finding was not stored', { connectionId: id, error })),
    );
    await session.start();
    this.sessions.set(key, session);
    if (workBotId) this.closeWithLease(bot, session);
    return session;
  }
}

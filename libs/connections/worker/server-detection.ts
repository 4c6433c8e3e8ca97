import { Injectable } from '@nestjs/common';
import type { ServerSettings } from '#contracts/connections';
import { type Diagnosis, isRemote, publishesSignIn } from '#mcp-client';
import type { ConnectionRow } from '../connection-info.ts';
import { ConnectionSecrets } from '../connection-secrets.ts';
import { ConnectionSignals, newCheck } from '../connection-signals.ts';
import { type McpServer, mergeServer, summarize } from '../server-settings.ts';
import type { OpenedConnection } from './connection-opener.ts';
import { ConnectionRecords } from './connection-records.ts';

/** Fills in what the owner left open, the transport and the way to sign in, from what a failed test saw. */
@Injectable()
export class ServerDetection {
  constructor(
    private readonly secrets: ConnectionSecrets,
    private readonly records: ConnectionRecords,
    private readonly signals: ConnectionSignals,
  ) {}

  /** If it finds something, a new test replaces the present one. */
  async adapt(row: ConnectionRow, opened: OpenedConnection, diagnosis: Diagnosis): Promise<void> {
    const stored = this.secrets.serverOf<McpServer>(row);
    const found = await detect(stored, opened, diagnosis);
    if (!found) return;
    const server = mergeServer(stored, found);
    const check = newCheck();
    const sealedServer = this.secrets.seal(row, 'server', server);
    await this.records.store(row, {
      columns: { sealedServer, summary: summarize(server), revision: { increment: 1 }, ...check },
    });
    this.signals.queueCheck({ ...row, ...check });
  }
}

async function detect(
  server: McpServer,
  { entry, guard }: OpenedConnection,
  diagnosis: Diagnosis,
): Promise<ServerSettings | undefined> {
  if (diagnosis.worksWith && !server.transport) return { transport: diagnosis.worksWith };
  const hasCredential = server.oauth ?? server.token ?? server.headers;
  if (!isRemote(entry) || hasCredential || diagnosis.steps.at(-1)?.name !== 'sign-in') return undefined;
  return (await publishesSignIn(entry, { network: guard, tls: entry.tls })) ? { oauth: {} } : undefined;
}

import { Body, Controller, Param, Put } from '@nestjs/common';
import { ConnectionSecrets, ConnectionService, MCP_KIND } from '#connections';
import { NewAppKey } from '#contracts/catalog';
import { Connection } from '#contracts/connections';
import { TenantDb } from '#db';
import { conflict, notFound } from '#errors';
import { CurrentMember, type Member, Requires, Returns } from '#http';
import { AppKind } from './app-kind.ts';

/** Mends a connection in place, so that it keeps its bots, policies and triggers. */
@Controller('api/workspaces/:workspaceId/connections/:connectionId/app-key')
export class AppKeyController {
  constructor(
    private readonly db: TenantDb,
    private readonly secrets: ConnectionSecrets,
    private readonly connections: ConnectionService,
  ) {}

  @Put()
  @Requires('connections:write')
  @Returns(Connection)
  async replace(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
    @Body({ schema: NewAppKey }) { key }: NewAppKey,
  ): Promise<Connection> {
    const row = await this.db.run(workspaceId, (tx) => tx.connection.findUnique({ where: { id } }));
    if (!row) throw notFound('connection');
    const kind = row.kind === MCP_KIND ? undefined : this.secrets.kindNamed(row.kind);
    const kindSettings: unknown = kind instanceof AppKind && kind.withKey?.(this.secrets.serverOf(row), key);
    if (!kindSettings)
      throw conflict(
        'no_single_key',
        `${row.name} has no single app password or key to replace.`,
        'Sign in again, change its server, or connect it anew.',
      );
    return this.connections.change({ workspaceId, id }, { kindSettings });
  }
}

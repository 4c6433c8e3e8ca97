import { Injectable } from '@nestjs/common';
import { BotChanges, type UnshareHook, unshareHooks } from '#bots';
import type { Grant, GrantSettings } from '#contracts/connections';
import { TenantDb, type Tx } from '#db';
import type { Member } from '#http';
import { Extends } from '#platform';
import { type ConnectionRow, existing, infoOf, lockConnection, shownStatus } from './connection-info.ts';
import { ConnectionSignals, newCheck } from './connection-signals.ts';
import { addGrant } from './grants.ts';

@Injectable()
export class GrantService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly signals: ConnectionSignals,
  ) {}

  list({ workspaceId, userId }: Member, botId: string): Promise<Grant[]> {
    return this.db.run(workspaceId, async (tx) => {
      const grants = await tx.connectionGrant.findMany({
        where: { botId },
        include: { connection: true },
        orderBy: { alias: 'asc' },
      });
      const owners = await tx.user.findMany({
        where: { id: { in: grants.map(({ connection }) => connection.ownerId) } },
      });
      return grants.map(({ connection, ...grant }) => ({
        ...grant,
        name: connection.name,
        account: connection.account,
        catalogEntry: connection.catalogEntry,
        transport: infoOf(connection).transport,
        status: shownStatus(connection),
        toolCount: connection.toolCount,
        mine: connection.ownerId === userId,
        ownerName: owners.find(({ id }) => id === connection.ownerId)?.name ?? '',
      }));
    });
  }

  grant(workspaceId: string, botId: string, connectionId: string, settings: GrantSettings): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      await addGrant(tx, existing(await lockConnection(tx, connectionId)), botId, settings);
      affects(botId);
    });
  }

  revoke(workspaceId: string, grantId: string): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      const revoked = await tx.$queryRaw<{ botId: string }[]>`
        DELETE FROM connection_grants WHERE id = ${grantId}::uuid RETURNING bot_id AS "botId"`;
      affects(...revoked.map(({ botId }) => botId));
    });
  }

  /** Queues a test of each connection that the bot can use. */
  async reload(workspaceId: string, botId: string): Promise<ConnectionRow[]> {
    const rows = await this.db.run(workspaceId, (tx) =>
      tx.connection.updateManyAndReturn({
        where: { enabled: true, grants: { some: { botId, enabled: true } } },
        data: newCheck(),
      }),
    );
    for (const row of rows) this.signals.changed(row);
    return rows;
  }
}

@Extends(unshareHooks)
export class GrantUnsharing implements UnshareHook {
  async unshared(tx: Tx, botId: string, ownerId: string): Promise<void> {
    await tx.connectionGrant.deleteMany({ where: { botId, connection: { ownerId } } });
  }
}

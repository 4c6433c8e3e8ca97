import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import { TenantDb, type Tx } from '#db';
import { notFound } from '#errors';
import { Guard, parseAuthority } from '#net';
import { Settings } from '#platform';
import { ConnectionSignals } from './connection-signals.ts';

/** The guard as connections get it: with the private hosts of the installation and of their workspace. */
@Injectable()
export class ConnectionNetwork {
  constructor(
    private readonly guard: Guard,
    private readonly settings: Settings,
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly signals: ConnectionSignals,
  ) {}

  async guardFor(workspaceId: string, more: string[] = []): Promise<Guard> {
    return this.guard.with({
      privateHosts: [...this.settings.privateHosts, ...(await this.privateHosts(workspaceId)), ...more],
    });
  }

  privateHosts(workspaceId: string): Promise<string[]> {
    return this.db.run(workspaceId, hostsIn);
  }

  async setPrivateHosts(workspaceId: string, hosts: string[]): Promise<void> {
    hosts.forEach((host) => parseAuthority(host));
    const renewed = await this.changes.commit(workspaceId, async (tx, affects) => {
      if (!(await tx.workspace.count({ where: { id: workspaceId } }))) throw notFound('workspace');
      await tx.privateHostList.upsert({
        where: { workspaceId },
        create: { workspaceId, hosts },
        update: { hosts },
      });
      // Open sessions keep the guard that they began with, and a new revision ends them.
      const rows = await tx.connection.updateManyAndReturn({
        where: { workspaceId },
        data: { revision: { increment: 1 } },
      });
      affects(...(await tx.connectionGrant.findMany({ where: { workspaceId } })).map(({ botId }) => botId));
      return rows;
    });
    for (const row of renewed) this.signals.changed(row);
  }
}

async function hostsIn(tx: Tx): Promise<string[]> {
  return (await tx.privateHostList.findFirst())?.hosts ?? [];
}

import { Injectable } from '@nestjs/common';
import { type MemberDeparture, memberDepartures } from '#accounts';
import { BotChanges } from '#bots';
import { type Prisma, TenantDb, type Tx } from '#db';
import { type Grant, revokeGrant } from '#mcp-client';
import { Extends, Log } from '#platform';
import { type ConnectionRef, type ConnectionRow, infoOf, MCP_KIND } from './connection-info.ts';
import { ConnectionNetwork } from './connection-network.ts';
import { ConnectionSecrets } from './connection-secrets.ts';
import { ConnectionSignals } from './connection-signals.ts';
import { SignInTargets } from './sign-in/sign-in-targets.ts';

const REVOKE_TIMEOUT_MS = 10_000;

@Injectable()
export class ConnectionRemoval {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly secrets: ConnectionSecrets,
    private readonly targets: SignInTargets,
    private readonly network: ConnectionNetwork,
    private readonly signals: ConnectionSignals,
    private readonly log: Log,
  ) {}

  async remove({ workspaceId, id }: ConnectionRef): Promise<void> {
    const finish = await this.db.run(workspaceId, (tx) => this.erase(tx, workspaceId, { id }));
    await finish();
  }

  /** Call the result after the commit: it tells the workers, and revokes each sign-in with its vendor. */
  async erase(tx: Tx, workspaceId: string, where: Prisma.ConnectionWhereInput): Promise<() => Promise<void>> {
    const ids = (await tx.connection.findMany({ where, select: { id: true } })).map(({ id }) => id);
    // Locked first, so that no grant or token arrives unseen.
    await tx.$executeRaw`SELECT FROM connections WHERE id = ANY(${ids}::uuid[]) ORDER BY id FOR UPDATE`;
    const rows = await tx.connection.findMany({ where: { id: { in: ids } }, include: { grants: true } });
    const tokens = await tx.connectionToken.findMany({ where: { connectionId: { in: ids } } });
    const botIds = [...new Set(rows.flatMap(({ grants }) => grants.map(({ botId }) => botId)))];
    const mayRevoke = new Map<string, (() => Promise<boolean>) | undefined>();
    for (const row of rows.filter(({ kind }) => kind !== MCP_KIND))
      mayRevoke.set(row.id, await this.secrets.kindNamed(row.kind).revocationCheck?.(tx, infoOf(row)));
    await tx.connection.deleteMany({ where: { id: { in: ids } } });
    await this.changes.raiseRevision(tx, botIds);
    return async () => {
      await this.changes.announce(workspaceId, botIds);
      for (const id of ids) this.signals.notify({ id, removed: true });
      const sealedOf = (row: ConnectionRow): string | null | undefined =>
        tokens.find(({ connectionId }) => connectionId === row.id)?.sealedGrant;
      await Promise.all(
        rows.map(async (row) => {
          if ((await mayRevoke.get(row.id)?.()) ?? true) await this.revoke(row, sealedOf(row));
        }),
      );
    };
  }

  /** The token is erased here whatever the vendor says. */
  async revoke(row: ConnectionRow, sealed: string | null | undefined): Promise<void> {
    if (!sealed) return;
    try {
      const network = await this.network.guardFor(row.workspaceId);
      const grant = this.secrets.open<Grant>(row, 'grant', sealed);
      await revokeGrant(grant, {
        network,
        tls: this.targets.tlsOf(row),
        requestTimeoutMs: REVOKE_TIMEOUT_MS,
      });
    } catch (error) {
      this.log.warn('a vendor did not confirm a revocation', { connectionId: row.id, error });
    }
  }
}

@Extends(memberDepartures)
export class ConnectionDeparture implements MemberDeparture {
  constructor(private readonly removal: ConnectionRemoval) {}

  departed(tx: Tx, workspaceId: string, ownerId: string): Promise<() => Promise<void>> {
    return this.removal.erase(tx, workspaceId, { workspaceId, ownerId });
  }
}

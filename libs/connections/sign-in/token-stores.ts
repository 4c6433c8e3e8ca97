import { hash, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { TenantDb, type Tx } from '#db';
import { unavailable } from '#errors';
import type { ClientKey, ClientStore, Grant, OAuthClient, TokenAccess, TokenStore } from '#mcp-client';
import { type ConnectionRef } from '../connection-info.ts';
import { ConnectionSecrets } from '../connection-secrets.ts';

/** Longer than the token requests that are made under it. */
const LOCK_SECONDS = 50;
const LOCK_POLL_MS = 100;
/** A token is renewed this long before it expires, or at half its life if that is later. */
export const REFRESH_AHEAD_MS = 300_000;

/** OAuth's storage ports, on Postgres. */
@Injectable()
export class TokenStores {
  constructor(
    private readonly db: TenantDb,
    private readonly secrets: ConnectionSecrets,
  ) {}

  tokensOf(connection: ConnectionRef): TokenStore {
    const read = async (): Promise<Grant | undefined> => {
      const row = await this.db.run(connection.workspaceId, (tx) =>
        tx.connectionToken.findUnique({ where: { connectionId: connection.id } }),
      );
      return row?.sealedGrant ? this.secrets.open(connection, 'grant', row.sealedGrant) : undefined;
    };
    const withLock = async <T>(work: (locked: TokenAccess) => Promise<T>): Promise<T> => {
      const where = { connectionId: connection.id, lockId: await this.lock(connection) };
      const update = (data: object): Promise<unknown> =>
        this.db.run(connection.workspaceId, (tx) => tx.connectionToken.updateMany({ where, data }));
      const save = async (grant: Grant): Promise<void> => {
        await update(this.columns(connection, grant));
      };
      try {
        return await work({ read, save });
      } finally {
        await update({ lockId: null, lockedUntil: null });
      }
    };
    return { read, withLock, save: (grant) => withLock((locked) => locked.save(grant)) };
  }

  /** Stores a new sign-in. It breaks the lock, so that a refresh of the earlier one saves nothing. */
  async replace(tx: Tx, connection: ConnectionRef, grant: Grant): Promise<void> {
    const { workspaceId, id: connectionId } = connection;
    const update = { ...this.columns(connection, grant), lockId: null, lockedUntil: null };
    await tx.connectionToken.upsert({
      where: { connectionId },
      create: { workspaceId, connectionId, ...update },
      update,
    });
  }

  /** Kept per member, because a server that one member chose could describe any issuer's registration falsely. */
  clientsOf(workspaceId: string, ownerId: string): ClientStore {
    const keyOf = ({ issuer, redirectUri }: ClientKey): { workspaceId: string; keyHash: string } => ({
      workspaceId,
      keyHash: hash('sha256', JSON.stringify([ownerId, issuer, redirectUri])),
    });
    const refOf = (key: ClientKey): ConnectionRef => ({ workspaceId, id: keyOf(key).keyHash });
    return {
      read: async (key) => {
        const row = await this.db.run(workspaceId, (tx) =>
          tx.registeredClient.findFirst({ where: keyOf(key) }),
        );
        return row ? this.secrets.open<OAuthClient>(refOf(key), 'client', row.sealedClient) : undefined;
      },
      save: async (key, client) => {
        const update = { sealedClient: this.secrets.seal(refOf(key), 'client', client) };
        await this.db.run(workspaceId, (tx) =>
          tx.registeredClient.upsert({
            where: { workspaceId_keyHash: keyOf(key) },
            create: { ...keyOf(key), ...update },
            update,
          }),
        );
      },
      forget: async (key) => {
        await this.db.run(workspaceId, (tx) => tx.registeredClient.deleteMany({ where: keyOf(key) }));
      },
    };
  }

  private columns(connection: ConnectionRef, grant: Grant): { sealedGrant: string; refreshAt: Date | null } {
    const { expiresAt, obtainedAt, refreshToken } = grant;
    const refreshAt =
      expiresAt && refreshToken
        ? new Date(Math.max(expiresAt - REFRESH_AHEAD_MS, (obtainedAt + expiresAt) / 2))
        : null;
    return { sealedGrant: this.secrets.seal(connection, 'grant', grant), refreshAt };
  }

  /** With no row there is no token to protect, and the id that comes back saves nothing. */
  private async lock({ workspaceId, id }: ConnectionRef): Promise<string> {
    const lockId = randomUUID();
    for (let waited = 0; waited <= (LOCK_SECONDS + 5) * 1000; waited += LOCK_POLL_MS) {
      const isSettled = await this.db.run(workspaceId, async (tx) => {
        const taken = await tx.$executeRaw`
          UPDATE connection_tokens SET lock_id = ${lockId}::uuid, locked_until = now() + make_interval(secs => ${LOCK_SECONDS})
          WHERE connection_id = ${id}::uuid AND (locked_until IS NULL OR locked_until < now())`;
        return taken > 0 || (await tx.connectionToken.count({ where: { connectionId: id } })) === 0;
      });
      if (isSettled) return lockId;
      await delay(LOCK_POLL_MS);
    }
    throw unavailable('sign_in_busy', 'The sign-in is being renewed elsewhere.', 'Try again shortly.');
  }
}

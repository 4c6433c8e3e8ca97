import { Injectable } from '@nestjs/common';
import { relationToBot } from '#bots';
import { listChats } from '#channels';
import type { IssuedMcpToken, McpClient, McpServerInfo, NewMcpRelay, NewMcpToken } from '#contracts/bridge';
import { TenantDb } from '#db';
import type { Member } from '#http';
import type { BotRef } from '#leases';
import { Clock } from '#platform';
import { Addresses } from '../server/addresses.ts';
import { checkAccess } from './check-access.ts';
import { ClientSignals } from './client-signals.ts';
import { ClientStore, DAY_MS } from './client-store.ts';

/** A relay gives its token back when it ends. These bound what killed ones leave behind. */
const RELAY_LIFETIME_MS = 90 * DAY_MS;
const MAX_RELAYS = 100;

@Injectable()
export class ClientService {
  constructor(
    private readonly db: TenantDb,
    private readonly store: ClientStore,
    private readonly signals: ClientSignals,
    private readonly addresses: Addresses,
    private readonly clock: Clock,
  ) {}

  describeServer({ workspaceId, botId }: BotRef): Promise<McpServerInfo> {
    return this.db.run(workspaceId, async (tx) => ({
      url: this.addresses.serverOf(botId),
      conversations: await tx.conversation.findMany({
        where: { botId },
        orderBy: { activityId: 'desc' },
        take: 200,
      }),
      channels: await listChats(tx, botId),
    }));
  }

  /** A bot's owner sees all its clients, and anyone else their own. */
  list({ workspaceId, userId }: Member, botId: string): Promise<McpClient[]> {
    return this.db.run(workspaceId, async (tx) => {
      const owns = (await relationToBot(tx, userId, botId)) === 'owner';
      const rows = await tx.mcpClient.findMany({
        where: {
          botId,
          ...(!owns && { userId }),
          OR: [{ expiresAt: null }, { expiresAt: { gt: this.clock.now() } }],
        },
        orderBy: { id: 'desc' },
      });
      const users = await tx.user.findMany({ where: { id: { in: rows.map((row) => row.userId) } } });
      return rows.map((row) => ({
        id: row.id,
        name: row.name,
        kind: row.kind as McpClient['kind'],
        access: row.access as McpClient['access'],
        grantedBy: users.find(({ id }) => id === row.userId)?.name ?? '',
        createdAt: row.createdAt.toISOString(),
        lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
        expiresAt: row.expiresAt?.toISOString() ?? null,
      }));
    });
  }

  createToken(member: Member, botId: string, { name, access, days }: NewMcpToken): Promise<IssuedMcpToken> {
    const { workspaceId, userId } = member;
    return this.db.run(workspaceId, async (tx) => {
      const parent = await tx.credential.findFirst({ where: { id: member.credential.id, kind: 'token' } });
      const limits = [days ? this.store.after(days * DAY_MS) : null, parent?.expiresAt].filter(
        (date) => date != null,
      );
      const client = await this.store.create(tx, {
        workspaceId,
        botId,
        userId,
        kind: 'token',
        name,
        access: await checkAccess(tx, member, botId, access),
        expiresAt: limits.sort((a, b) => a.getTime() - b.getTime())[0],
      });
      return {
        id: client.id,
        url: this.addresses.serverOf(botId),
        token: await this.store.issue(tx, client, 'access'),
      };
    });
  }

  /** The same login, name and access are the same client, so that its tasks are there after a restart. */
  openRelay(member: Member, botId: string, wanted: NewMcpRelay): Promise<IssuedMcpToken> {
    const { workspaceId, userId } = member;
    return this.db.run(workspaceId, async (tx) => {
      const access = await checkAccess(tx, member, botId, wanted.access);
      const credentialId = member.credential.id;
      const identity = {
        workspaceId,
        botId,
        userId,
        credentialId,
        kind: 'terminal',
        name: wanted.name,
      } as const;
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`mcp relay ${credentialId}`}, 0))`;
      const client =
        (await tx.mcpClient.findFirst({ where: { ...identity, access: { equals: access } } })) ??
        (await this.store.create(tx, { ...identity, access }));
      const token = await this.store.issue(tx, client, 'access', {
        startCursor: await this.store.head(tx, client),
        expiresAt: this.store.after(RELAY_LIFETIME_MS),
      });
      await tx.$executeRaw`DELETE FROM mcp_secrets WHERE id IN (
        SELECT id FROM mcp_secrets WHERE client_id = ${client.id}::uuid ORDER BY id DESC OFFSET ${MAX_RELAYS})`;
      return { id: client.id, url: this.addresses.serverOf(botId), token };
    });
  }

  async revoke({ workspaceId }: Member, id: string): Promise<void> {
    await this.signals.revoked(
      await this.db.run(workspaceId, (tx) => tx.mcpClient.delete({ where: { id } })),
    );
  }
}

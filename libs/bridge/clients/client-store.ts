import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { hashSecret, newSecret } from '#accounts';
import type { McpAccess, McpClient } from '#contracts/bridge';
import type { McpClient as ClientRow, McpSecret, Tx } from '#db';
import { conflict } from '#errors';
import type { BotRef } from '#leases';
import { Clock } from '#platform';

export const DAY_MS = 86_400_000;
const MAX_CLIENTS = 100;

interface NewClient extends BotRef, Partial<Pick<ClientRow, 'oauthClientId' | 'credentialId' | 'expiresAt'>> {
  userId: string;
  kind: McpClient['kind'];
  name: string;
  access: McpAccess;
}

type SecretDetails = Partial<Pick<McpSecret, 'redirectUri' | 'codeChallenge' | 'startCursor' | 'expiresAt'>>;

/** Clients and their secrets, of which only hashes are stored. */
@Injectable()
export class ClientStore {
  constructor(private readonly clock: Clock) {}

  after(milliseconds: number): Date {
    return new Date(this.clock.now().getTime() + milliseconds);
  }

  /** The cursor of this moment. A bot's events are recorded from the first call onwards. */
  async head(tx: Tx, { workspaceId, botId }: BotRef): Promise<bigint> {
    await tx.mcpFeed.createMany({ data: { workspaceId, botId }, skipDuplicates: true });
    return (await tx.mcpFeed.findUniqueOrThrow({ where: { botId } })).head;
  }

  async create(tx: Tx, client: NewClient): Promise<ClientRow> {
    const { botId, userId } = client;
    await tx.mcpClient.deleteMany({ where: { botId, expiresAt: { lte: this.clock.now() } } });
    if ((await tx.mcpClient.count({ where: { botId, userId } })) >= MAX_CLIENTS) {
      throw conflict(
        'too_many_clients',
        `You can give a bot ${MAX_CLIENTS} MCP clients.`,
        'Revoke one that you do not use.',
      );
    }
    return tx.mcpClient.create({
      data: { ...client, id: newId(), startCursor: await this.head(tx, client) },
    });
  }

  async issue(
    tx: Tx,
    { id: clientId, workspaceId }: ClientRow,
    kind: 'code' | 'access' | 'refresh',
    details: SecretDetails = {},
  ): Promise<string> {
    const secret = `roost_mcp_${newSecret()}`;
    await tx.mcpSecret.deleteMany({ where: { clientId, expiresAt: { lte: this.clock.now() } } });
    await tx.mcpSecret.create({
      data: { ...details, id: newId(), workspaceId, clientId, kind, hash: hashSecret(secret) },
    });
    return secret;
  }
}

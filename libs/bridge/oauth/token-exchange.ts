import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { hashSecret } from '#accounts';
import type { McpAccess } from '#contracts/bridge';
import { type McpClient, type McpSecret, SystemDb, TenantDb, type Tx } from '#db';
import { invalid, type RoostError } from '#errors';
import { Clock } from '#platform';
import { ClientSignals } from '../clients/client-signals.ts';
import { ClientStore, DAY_MS } from '../clients/client-store.ts';
import { seatStands } from '../clients/seats.ts';
import { Addresses } from '../server/addresses.ts';

const ACCESS_SECONDS = 3600;
const REFRESH_MS = 90 * DAY_MS;
/** How long a spent secret is remembered, to notice its reuse. */
const SPENT_MS = 14 * DAY_MS;
/** Two windows of one editor notice an expiry together. That is no theft. */
const REFRESH_GRACE_MS = 10_000;

type Found = McpSecret & { client: McpClient };

function invalidGrant(message: string): RoostError {
  return invalid('invalid_grant', message, 'Sign in again.');
}

/** OAuth's token and revocation endpoints. Error codes are those of RFC 6749. */
@Injectable()
export class TokenExchange {
  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly store: ClientStore,
    private readonly signals: ClientSignals,
    private readonly addresses: Addresses,
    private readonly clock: Clock,
  ) {}

  async exchange(form: URLSearchParams): Promise<object> {
    const secret = await this.verify(form);
    const { client } = secret;
    const tokens = await this.db.run(client.workspaceId, async (tx) => {
      await tx.$executeRaw`SELECT 1 FROM mcp_clients WHERE id = ${client.id}::uuid FOR UPDATE`;
      const current = await tx.mcpSecret.findUnique({ where: { id: secret.id } });
      if (!current || !(await seatStands(tx, { id: client.id, clientId: client.id })))
        throw invalidGrant("This client's access has ended.");
      if (!this.isReplay(current)) return this.rotate(tx, client, current);
      await tx.mcpClient.delete({ where: { id: client.id } });
      return undefined;
    });
    if (tokens) return tokens;
    await this.signals.revoked(client);
    throw invalidGrant(
      "That was used before, so someone else may have it. This client's access has been revoked.",
    );
  }

  /** Holding a token is enough to end it. A relay ends only its own. */
  async revoke(form: URLSearchParams): Promise<void> {
    const secret = await this.find(required(form, 'token'));
    if (!secret) return;
    const { client } = secret;
    await this.db.run(client.workspaceId, (tx) =>
      client.kind === 'terminal'
        ? tx.mcpSecret.deleteMany({ where: { id: secret.id } })
        : tx.mcpClient.deleteMany({ where: { id: client.id } }),
    );
    await this.signals.revoked(client);
  }

  private async verify(form: URLSearchParams): Promise<Found> {
    const grantType = required(form, 'grant_type');
    if (grantType !== 'authorization_code' && grantType !== 'refresh_token')
      throw invalid(
        'unsupported_grant_type',
        'That grant type is not supported.',
        'Use authorization_code or refresh_token.',
      );
    const kind = grantType === 'refresh_token' ? 'refresh' : 'code';
    const secret = await this.find(required(form, kind === 'code' ? 'code' : 'refresh_token'));
    if (secret?.kind !== kind || secret.client.oauthClientId !== required(form, 'client_id'))
      throw invalidGrant("That is unknown, expired, or another client's.");
    const resource = form.get('resource');
    if (resource && this.addresses.botOf(resource) !== secret.client.botId)
      throw invalid(
        'invalid_target',
        'That was granted for another resource.',
        'Sign in to each bot separately.',
      );
    if (kind === 'refresh') return secret;

    if (hash('sha256', required(form, 'code_verifier'), 'base64url') !== secret.codeChallenge)
      throw invalidGrant('The code verifier does not match.');
    if ((form.get('redirect_uri') ?? secret.redirectUri) !== secret.redirectUri)
      throw invalidGrant('The redirect address is not the one that was authorised.');
    return secret;
  }

  private isReplay({ kind, usedAt }: McpSecret): boolean {
    return usedAt !== null && (kind === 'code' || usedAt < this.store.after(-REFRESH_GRACE_MS));
  }

  private async rotate(tx: Tx, client: McpClient, spent: McpSecret): Promise<object> {
    const expiresAt = this.store.after(REFRESH_MS);
    // Spending one also spends its twins from the grace period, so a grant never forks for good.
    if (!spent.usedAt) {
      await tx.mcpSecret.updateMany({
        where: { clientId: client.id, kind: spent.kind, usedAt: null },
        data: { usedAt: this.clock.now(), expiresAt: this.store.after(SPENT_MS) },
      });
    }
    await tx.mcpClient.update({ where: { id: client.id }, data: { expiresAt } });
    return {
      token_type: 'Bearer',
      access_token: await this.store.issue(tx, client, 'access', {
        expiresAt: this.store.after(ACCESS_SECONDS * 1000),
      }),
      expires_in: ACCESS_SECONDS,
      refresh_token: await this.store.issue(tx, client, 'refresh', { expiresAt }),
      scope: (client.access as McpAccess).scopes.join(' '),
    };
  }

  private find(secret: string): Promise<Found | null> {
    return this.system.across('MCP sign-in', (tx) =>
      tx.mcpSecret.findFirst({
        where: {
          hash: hashSecret(secret),
          OR: [{ expiresAt: null }, { expiresAt: { gt: this.clock.now() } }],
        },
        include: { client: true },
      }),
    );
  }
}

function required(form: URLSearchParams, name: string): string {
  const [value, ...repeats] = form.getAll(name);
  if (value && repeats.length === 0) return value;
  throw invalid('invalid_request', `${name} is needed, once.`, 'Send the fields as a form.');
}

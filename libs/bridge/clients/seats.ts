import { Injectable } from '@nestjs/common';
import { hashSecret } from '#accounts';
import type { McpAccess } from '#contracts/bridge';
import { Prisma, SystemDb, TenantDb, type Tx } from '#db';
import { RoostError } from '#errors';
import type { BotRef } from '#leases';

/**
 * A client at work. Each client has one seat, whose id is its own, except that each run of
 * `roost mcp serve` has a seat with its token's id. A seat has one sandbox.
 */
export interface Seat extends BotRef {
  id: string;
  clientId: string;
  clientName: string;
  kind: string;
  userId: string;
  ownsBot: boolean;
  access: McpAccess;
  /** Where its events start if it gives no cursor. */
  startCursor: number;
}

/** Clients, as `c`, whose person, login, bot and workspace all still stand. */
const LIVE_CLIENTS = Prisma.sql`
  mcp_clients c
  JOIN users u ON u.id = c.user_id AND u.deactivated_at IS NULL AND coalesce(c.expires_at > now(), true)
  JOIN bots b ON b.id = c.bot_id AND b.deleted_at IS NULL AND bot_bar(b.id) IS NULL
    AND (b.owner_id = c.user_id OR EXISTS (SELECT FROM bot_shares WHERE bot_id = b.id AND user_id = c.user_id))
    AND NOT EXISTS (SELECT FROM credentials WHERE id = c.credential_id AND expires_at <= now())`;

export async function seatStands(tx: Tx, { id, clientId }: Pick<Seat, 'id' | 'clientId'>): Promise<boolean> {
  const rows = await tx.$queryRaw<unknown[]>`
    SELECT 1 AS found FROM ${LIVE_CLIENTS}
    WHERE c.id = ${clientId}::uuid AND (c.id = ${id}::uuid OR EXISTS (SELECT FROM mcp_secrets WHERE id = ${id}::uuid))`;
  return rows.length > 0;
}

export function accessEnded(): RoostError {
  return new RoostError({
    kind: 'unauthenticated',
    code: 'invalid_token',
    message: 'This client has no access to this bot, or its access has ended.',
    fix: "Sign in again, or make a token on the bot's MCP tab.",
  });
}

export function describeClient({ clientName }: Pick<Seat, 'clientName'>): string {
  return `the MCP client "${clientName}"`;
}

@Injectable()
export class Seats {
  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
  ) {}

  /** A token is for one bot. Nothing is cached, so nothing outlives a revocation. */
  find(botId: string, token: string): Promise<Seat | undefined> {
    return this.system.across('MCP sign-in', async (tx) => {
      const [seat] = await tx.$queryRaw<(Seat & { noteUse: boolean })[]>`
        SELECT CASE c.kind WHEN 'terminal' THEN s.id ELSE c.id END AS id, c.id AS "clientId", c.name AS "clientName",
          c.kind, c.workspace_id AS "workspaceId", c.bot_id AS "botId", c.user_id AS "userId", c.access,
          b.owner_id = c.user_id AS "ownsBot", coalesce(s.start_cursor, c.start_cursor)::float8 AS "startCursor",
          coalesce(c.last_used_at < now() - interval '5 minutes', true) AS "noteUse"
        FROM ${LIVE_CLIENTS} JOIN mcp_secrets s ON s.client_id = c.id
        WHERE s.hash = ${hashSecret(token)} AND s.kind = 'access' AND coalesce(s.expires_at > now(), true)
          AND c.bot_id = ${botId}::uuid`;
      if (seat?.noteUse)
        await tx.$executeRaw`UPDATE mcp_clients SET last_used_at = now() WHERE id = ${seat.clientId}::uuid`;
      return seat;
    });
  }

  stands(seat: Seat): Promise<boolean> {
    return this.db.run(seat.workspaceId, (tx) => seatStands(tx, seat));
  }
}

import type { ErrorBody } from '#contracts/common';
import type {
  CheckStep,
  Connection,
  ConnectionOptions,
  ConnectionStatus,
  ServerSummary,
} from '#contracts/connections';
import type { Connection as ConnectionRow, Tx } from '#db';
import { invalid, notFound } from '#errors';
import { DEFAULTS, sanitizeName } from '#mcp-client';

export type { ConnectionRow };
export const MCP_KIND = 'mcp';
/** Roost's own tools, and the demo's sample app. */
const RESERVED_ALIASES = ['roost', 'roost_sample'];

export interface ConnectionRef {
  workspaceId: string;
  id: string;
}

/** All that is known of a connection without opening its secrets. */
export interface ConnectionInfo extends ConnectionRef, ServerSummary {
  ownerId: string;
  name: string;
  /** The agent sees `mcp__<alias>__<tool>`. */
  alias: string;
  kind: string;
  catalogEntry: string | null;
  account: string | null;
  enabled: boolean;
  trusted: boolean;
  /** Rises when its address, its credential or any setting changes. Renewing a token leaves it alone. */
  revision: number;
  options: ConnectionOptions;
  status: Exclude<ConnectionStatus, 'off'>;
  problem: ErrorBody | null;
}

/** Without doubled underscores, which would let one connection's tool pass for another's. */
export function aliasOf(name: string): string {
  return sanitizeName(name).split('_').filter(Boolean).join('_');
}

export function checkName(name: string): void {
  if (!RESERVED_ALIASES.includes(aliasOf(name).toLowerCase())) return;
  throw invalid('name_reserved', `The name ${name} is kept for Roost's own tools.`, 'Choose another name.');
}

export function infoOf(row: ConnectionRow): ConnectionInfo {
  const { id, workspaceId, ownerId, name, kind, catalogEntry, account, enabled, trusted, revision } = row;
  const { version: _, ...options } = row.options as ConnectionOptions & { version: 1 };
  return {
    ...(row.summary as ServerSummary),
    id,
    workspaceId,
    ownerId,
    name,
    kind,
    catalogEntry,
    account,
    enabled,
    trusted,
    revision,
    alias: aliasOf(name),
    options,
    status: row.status as ConnectionInfo['status'],
    problem: row.problem as ErrorBody | null,
  };
}

export function shownStatus(row: ConnectionRow): ConnectionStatus {
  return row.enabled ? (row.status as ConnectionStatus) : 'off';
}

export function viewOf(row: ConnectionRow & { grants: { botId: string }[] }): Connection {
  return {
    ...infoOf(row),
    status: shownStatus(row),
    toolCount: row.toolCount,
    check: {
      state: row.checkState as Connection['check']['state'],
      steps: row.checkSteps as CheckStep[],
      at: row.checkedAt.toISOString(),
    },
    botIds: row.grants.map(({ botId }) => botId),
    createdAt: row.createdAt.toISOString(),
  };
}

/** Every change to a connection starts here, so that changes take turns. */
export async function lockConnection(tx: Tx, id: string): Promise<ConnectionRow | null> {
  await tx.$executeRaw`SELECT FROM connections WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  return tx.connection.findUnique({ where: { id } });
}

export function existing<Row>(row: Row | null): Row {
  if (!row) throw notFound('connection');
  return row;
}

/** For `BotChanges.commit`'s `affects`. */
export async function botsGranted(tx: Tx, connectionId: string): Promise<string[]> {
  const grants = await tx.connectionGrant.findMany({ where: { connectionId }, select: { botId: true } });
  return grants.map(({ botId }) => botId);
}

/** A gate may hold a call for an approval before it starts. */
const HOLD_SECONDS = 60;

/** How long a caller must wait so that the connection's own timeouts, with their clear messages, come first. */
export function longestCallSeconds(options: ConnectionOptions): number {
  const { timeoutSeconds, connectTimeoutSeconds } = { ...DEFAULTS, ...options };
  return timeoutSeconds + connectTimeoutSeconds + HOLD_SECONDS;
}

import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { BotChanges } from '#bots';
import {
  type ConnectionCheck,
  connectionChecks,
  type ConnectionInfo,
  ConnectionService,
  infoOf,
} from '#connections';
import { ALLOWED_HOST } from '#contracts/catalog';
import { SystemDb, type Tx } from '#db';
import { forbidden, RoostError } from '#errors';
import { isListed } from '#network-rules';
import { Extends } from '#platform';
import { chosenHosts, type FixedAddresses, fixedAddresses } from './chosen-hosts.ts';

const WORKSPACES_AT_ONCE = 4;

/** Null if the operator confines nobody. */
export async function allowedEntries(tx: Tx): Promise<string[] | null> {
  return (await tx.catalogAllowList.findFirst())?.entryIds ?? null;
}

/** A custom address has no entry. A workspace's own entry is one too, since its admins choose where it leads. */
export function allows(allowed: string[] | null, entryId: string | null): boolean {
  return !allowed || (entryId !== null && !entryId.startsWith('workspace:') && allowed.includes(entryId));
}

export function notAllowed(name: string): RoostError {
  return forbidden(
    'not_allowed',
    `The operator allows only listed apps, and ${name} is not one of them.`,
    'Choose one under Apps, or ask the operator to allow it.',
  );
}

async function refusalOf(
  allowed: string[] | null,
  connection: ConnectionInfo,
  isFixed: FixedAddresses,
): Promise<RoostError | undefined> {
  if (!allowed) return undefined;
  if (!allows(allowed, connection.catalogEntry)) return notAllowed(connection.name);
  const hosts = allowed
    .filter((item) => item.startsWith(ALLOWED_HOST))
    .map((item) => item.slice(ALLOWED_HOST.length));
  if (hosts.includes('*')) return undefined;
  const stray = (await chosenHosts(connection, isFixed)).find((host) => !isListed(hosts, host));
  if (stray === undefined) return undefined;
  return forbidden(
    'not_allowed',
    `The operator allows ${connection.name} only at listed hosts, and ${stray} is not one of them.`,
    'Ask the operator to allow that host.',
  );
}

@Extends(connectionChecks)
export class AllowListCheck implements ConnectionCheck {
  async refusal(tx: Tx, connection: ConnectionInfo): Promise<RoostError | undefined> {
    return refusalOf(await allowedEntries(tx), connection, fixedAddresses(tx));
  }
}

@Injectable()
export class AllowListChanges {
  constructor(
    private readonly db: SystemDb,
    private readonly changes: BotChanges,
    private readonly connections: ConnectionService,
  ) {}

  /** When it resolves, the list binds in running bots too. */
  async set(entryIds: string[] | null): Promise<void> {
    const { affected, awake } = await this.db.across("the operator's allow-list", async (tx) => {
      await tx.$executeRaw`LOCK catalog_allow_list IN EXCLUSIVE MODE`;
      const before = await allowedEntries(tx);
      await tx.catalogAllowList.deleteMany();
      if (entryIds) await tx.catalogAllowList.create({ data: { entryIds: [...new Set(entryIds)] } });
      const isFixed = fixedAddresses(tx);
      const changed: ConnectionInfo[] = [];
      for (const connection of (await tx.connection.findMany({ where: { enabled: true } })).map(infoOf)) {
        const was = await refusalOf(before, connection, isFixed);
        if (!was !== !(await refusalOf(entryIds, connection, isFixed))) changed.push(connection);
      }
      // One statement, since this can be every bot there is.
      const held = await tx.$queryRaw<{ workspaceId: string; botId: string }[]>`
        WITH raised AS (
          UPDATE bots SET revision = revision + 1
          WHERE id IN (SELECT bot_id FROM connection_grants WHERE connection_id = ANY(${changed.map(({ id }) => id)}::uuid[]))
          RETURNING id)
        SELECT workspace_id AS "workspaceId", bot_id AS "botId" FROM bot_leases JOIN raised ON id = bot_id WHERE expires_at > now()`;
      return { affected: changed, awake: held };
    });
    const inTurn = pLimit(WORKSPACES_AT_ONCE);
    await inTurn.map(awake, ({ workspaceId, botId }) => this.changes.announce(workspaceId, [botId]));
    // A test makes the status say that the connection is withheld, or that it works again.
    await inTurn.map(affected, (connection) => this.connections.test(connection).catch(unlessRemoved));
  }
}

function unlessRemoved(error: unknown): void {
  if (!(error instanceof RoostError && error.kind === 'not_found')) throw error;
}

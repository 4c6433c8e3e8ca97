import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { z } from 'zod';
import { BotChanges } from '#bots';
import {
  type Connection,
  type ConnectionChange,
  type ConnectionQuery,
  type ConnectionTool,
  MAX_CONNECTIONS,
  type ServerSummary,
} from '#contracts/connections';
import { newestFirst, type Page, Prisma, TenantDb, toPage, type Tx } from '#db';
import { conflict, invalid } from '#errors';
import type { Member } from '#http';
import { Extensions } from '#platform';
import { Quotas } from '#quotas';
import { matching } from './connection-filters.ts';
import {
  botsGranted,
  checkName,
  type ConnectionRef,
  type ConnectionRow,
  existing,
  infoOf,
  lockConnection,
  MCP_KIND,
  viewOf,
} from './connection-info.ts';
import { ConnectionNetwork } from './connection-network.ts';
import { ConnectionRemoval } from './connection-removal.ts';
import { ConnectionSecrets } from './connection-secrets.ts';
import { ConnectionSignals, newCheck } from './connection-signals.ts';
import { addGrant, dropNamesakes, renameGrants } from './grants.ts';
import { connectionChecks } from './hooks.ts';
import { countExposed, savedTools } from './saved-tools.ts';
import { type McpServer, mergeServer, movesServer, summarize } from './server-settings.ts';

/** What features can set beyond the API's fields. */
export interface ConnectionUpdate extends ConnectionChange {
  /** For a built-in app, in place of `server`. They replace the stored ones as a whole. */
  kindSettings?: unknown;
  /** Values that were filled into `server`, to be kept out of every message. */
  secrets?: string[];
}

export interface ConnectionDraft extends ConnectionUpdate {
  name: string;
  kind?: string;
  /** Cleared if the owner later points the connection elsewhere. */
  catalogEntry?: string;
  botIds?: string[];
}

type Owner = Pick<Member, 'workspaceId' | 'userId'>;
const WITH_BOTS = { grants: { where: { enabled: true }, select: { botId: true } } } as const;

/** Callers check that the member owns a connection that they name. */
@Injectable()
export class ConnectionService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly secrets: ConnectionSecrets,
    private readonly network: ConnectionNetwork,
    private readonly removal: ConnectionRemoval,
    private readonly signals: ConnectionSignals,
    private readonly extensions: Extensions,
    private readonly quotas: Quotas,
  ) {}

  async list({ workspaceId, userId: ownerId }: Owner, query: ConnectionQuery): Promise<Page<Connection>> {
    const page = newestFirst(query, { workspaceId, ownerId, AND: matching(query) });
    const rows = await this.db.run(workspaceId, (tx) =>
      tx.connection.findMany({ ...page, include: WITH_BOTS }),
    );
    return toPage(query, rows.map(viewOf));
  }

  async names({ workspaceId, userId: ownerId }: Owner): Promise<string[]> {
    const rows = await this.db.run(workspaceId, (tx) =>
      tx.connection.findMany({ where: { workspaceId, ownerId }, select: { name: true } }),
    );
    return rows.map(({ name }) => name);
  }

  async show({ workspaceId, id }: ConnectionRef): Promise<Connection> {
    return viewOf(
      existing(
        await this.db.run(workspaceId, (tx) =>
          tx.connection.findUnique({ where: { id }, include: WITH_BOTS }),
        ),
      ),
    );
  }

  async tools({ workspaceId, id }: ConnectionRef): Promise<ConnectionTool[]> {
    const tools = await this.db.run(workspaceId, async (tx) =>
      savedTools(tx, existing(await tx.connection.findUnique({ where: { id } }))),
    );
    return tools.map((tool) => ({ ...tool, registeredAs: tool.exposed ? tool.registeredAs : null }));
  }

  /** Stores it as `connecting`, and queues its first test. */
  async create(owner: Owner, draft: ConnectionDraft): Promise<Connection> {
    return (await this.createAll(owner, [draft]))[0]!;
  }

  /** All or none. With `replace`, each takes the place of its namesake in the bots that it is granted to. */
  async createAll(owner: Owner, drafts: ConnectionDraft[], replace = false): Promise<Connection[]> {
    const { workspaceId, userId: ownerId } = owner;
    for (const draft of drafts) await this.checkInput(workspaceId, draft);
    let finishRemoval: (() => Promise<void>) | undefined;
    const rows = await this.changes.commit(workspaceId, async (tx, affects) => {
      if (replace) {
        const unused = {
          id: { in: await dropNamesakes(tx, ownerId, drafts) },
          ownerId,
          grants: { none: { enabled: true } },
        };
        finishRemoval = await this.removal.erase(tx, workspaceId, unused);
      }
      if (
        (await tx.connection.count({ where: { workspaceId, ownerId } })) + drafts.length >
        MAX_CONNECTIONS
      ) {
        throw conflict(
          'too_many_connections',
          `A member can have at most ${MAX_CONNECTIONS} connections.`,
          'Remove one first.',
        );
      }
      await this.quotas.requireRoom(tx, workspaceId, 'connections', drafts.length);
      const created = [];
      for (const draft of drafts) {
        const {
          name,
          kind = MCP_KIND,
          catalogEntry,
          account,
          enabled,
          trusted,
          options,
          botIds = [],
        } = draft;
        const ref = { workspaceId, id: newId() };
        const chosen = {
          name,
          kind,
          catalogEntry,
          account,
          enabled,
          trusted,
          options: { version: 1, ...options },
        };
        const row = await tx.connection.create({
          data: { ...ref, ownerId, ...chosen, ...this.serverColumns(ref, kind, {}, draft), ...newCheck() },
        });
        await this.requireAllowed(tx, row);
        for (const botId of botIds) await addGrant(tx, row, botId, {});
        affects(...botIds);
        created.push(row);
      }
      return created;
    });
    const [connections] = await Promise.all([
      Promise.all(rows.map((row) => this.committed(row))),
      finishRemoval?.(),
    ]);
    return connections;
  }

  async change(ref: ConnectionRef, change: ConnectionUpdate): Promise<Connection> {
    await this.checkInput(ref.workspaceId, change);
    const { name, account, enabled, trusted, options } = change;
    let revoke: (() => Promise<void>) | undefined;
    const row = await this.changes.commit(ref.workspaceId, async (tx, affects) => {
      const before = existing(await lockConnection(tx, ref.id));
      const { droppedGrant, ...serverColumns } = await this.changeServer(tx, before, change);
      revoke = () => this.removal.revoke(before, droppedGrant);
      const isLabelOnly = Object.keys(change).every((key) => key === 'account');
      const data: Prisma.ConnectionUpdateInput = {
        name,
        account,
        enabled,
        trusted,
        options: options && { version: 1, ...infoOf(before).options, ...options },
        revision: { increment: isLabelOnly ? 0 : 1 },
        ...serverColumns,
      };
      // A test that is under way would report on the earlier settings.
      const needsCheck = data.sealedServer || (enabled && !before.enabled) || before.checkState !== 'done';
      const where = { id: ref.id };
      const after = await tx.connection.update({
        where,
        data: { ...data, ...(needsCheck ? newCheck() : {}) },
      });
      if (enabled !== false || data.sealedServer) await this.requireAllowed(tx, after);
      if (name) await renameGrants(tx, after);
      affects(...(await botsGranted(tx, ref.id)));
      return tx.connection.update({ where, data: { toolCount: countExposed(await savedTools(tx, after)) } });
    });
    const [connection] = await Promise.all([this.committed(row), revoke?.()]);
    return connection;
  }

  /** Queues a test, which also stores the tool list anew. */
  async test({ workspaceId, id }: ConnectionRef): Promise<Connection> {
    const [row = null] = await this.db.run(workspaceId, (tx) =>
      tx.connection.updateManyAndReturn({ where: { id }, data: newCheck() }),
    );
    return this.committed(existing(row));
  }

  private committed(row: ConnectionRow): Promise<Connection> {
    this.signals.changed(row);
    return this.show(row);
  }

  private async checkInput(workspaceId: string, { name, server }: ConnectionUpdate): Promise<void> {
    if (name) checkName(name);
    if (server?.url) (await this.network.guardFor(workspaceId)).checkUrl(server.url);
  }

  private async requireAllowed(tx: Tx, row: ConnectionRow): Promise<void> {
    for (const check of this.extensions.of(connectionChecks)) {
      const refusal = await check.refusal(tx, infoOf(row));
      if (refusal) throw refusal;
    }
  }

  private async changeServer(
    tx: Tx,
    row: ConnectionRow,
    change: ConnectionUpdate,
  ): Promise<Prisma.ConnectionUpdateInput & { droppedGrant?: string | null }> {
    if (!change.server && change.kindSettings === undefined) return {};
    const stored = this.secrets.serverOf<McpServer>(row);
    const columns = this.serverColumns(row, row.kind, stored, change);
    const moved = row.kind === MCP_KIND && movesServer(stored, change.server ?? {});
    const where = { connectionId: row.id };
    const dropsSignIn = moved || columns.summary.auth !== 'oauth';
    const token = dropsSignIn ? await tx.connectionToken.findUnique({ where }) : null;
    if (dropsSignIn) await tx.connectionToken.deleteMany({ where });
    if (moved) await tx.connectionTools.deleteMany({ where });
    return {
      ...columns,
      droppedGrant: token?.sealedGrant,
      status: 'connecting',
      problem: Prisma.DbNull,
      ...(moved ? { catalogEntry: null, toolsDigest: null } : {}),
    };
  }

  private serverColumns(
    ref: ConnectionRef,
    kindName: string,
    stored: McpServer,
    given: ConnectionUpdate,
  ): { summary: ServerSummary; sealedServer: string } {
    if (kindName === MCP_KIND) {
      const server = {
        ...mergeServer(stored, given.server ?? {}),
        ...(given.secrets && { secrets: given.secrets }),
      };
      return { summary: summarize(server), sealedServer: this.secrets.seal(ref, 'server', server) };
    }
    if (given.server)
      throw invalid('invalid_server', 'A built-in app has no server to change.', 'Connect the app again.');
    const kind = this.secrets.kindNamed(kindName);
    const parsed = kind.settings.safeParse(given.kindSettings);
    if (!parsed.success)
      throw invalid('invalid_settings', z.prettifyError(parsed.error), 'Correct the settings.');
    const { address, secrets = [] } = kind.describe(parsed.data);
    const auth = kind.signIn ? 'oauth' : secrets.length > 0 ? 'key' : 'none';
    return {
      summary: { transport: 'built-in', address, auth, holds: [], forwards: [] },
      sealedServer: this.secrets.seal(ref, 'server', parsed.data),
    };
  }
}

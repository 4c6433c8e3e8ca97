import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import { type ErrorBody, Id } from '#contracts/common';
import type { SignInAttempt } from '#contracts/connections';
import { type ConnectionSignIn, Prisma, storableJson, TenantDb } from '#db';
import { conflict, forbidden, invalid, RoostError } from '#errors';
import type { Actor, Member } from '#http';
import { beginSignIn, finishSignIn, type Grant, type PendingSignIn } from '#mcp-client';
import { Settings } from '#platform';
import {
  botsGranted,
  type ConnectionRef,
  type ConnectionRow,
  existing,
  lockConnection,
  MCP_KIND,
} from '../connection-info.ts';
import { ConnectionNetwork } from '../connection-network.ts';
import { ConnectionSecrets } from '../connection-secrets.ts';
import { ConnectionSignals, newCheck } from '../connection-signals.ts';
import { type McpServer, mergeServer, summarize } from '../server-settings.ts';
import { SignInTargets } from './sign-in-targets.ts';
import { TokenStores } from './token-stores.ts';

const AGAIN = 'Start the sign-in again from the connection’s page.';

/** Signs a connection in. The state works once, in the browser session and the workspace that began it. */
@Injectable()
export class SignInService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly secrets: ConnectionSecrets,
    private readonly targets: SignInTargets,
    private readonly stores: TokenStores,
    private readonly network: ConnectionNetwork,
    private readonly signals: ConnectionSignals,
    private readonly settings: Settings,
  ) {}

  /** Gives the vendor's page. Any earlier sign-in keeps working until this one has succeeded. */
  async begin({ workspaceId, credential }: Member, connectionId: string): Promise<string> {
    if (credential.kind !== 'session') {
      const page = `${this.settings.publicUrl}/w/${workspaceId}/connections/${connectionId}`;
      throw forbidden(
        'browser_required',
        'A sign-in has to start in the browser that will finish it.',
        `Open ${page} and choose Sign in.`,
      );
    }
    const row = existing(
      await this.db.run(workspaceId, (tx) => tx.connection.findUnique({ where: { id: connectionId } })),
    );
    const target = await this.targets.of(row);
    const { authorizationUrl, pending } = await beginSignIn(target, {
      network: await this.network.guardFor(workspaceId),
      redirectUri: this.targets.redirectUri,
      state: `${workspaceId}.${randomBytes(32).toString('base64url')}`,
      clients: this.stores.clientsOf(workspaceId, row.ownerId),
      previous: await this.stores.tokensOf(row).read(),
      provider: target.provider,
      authorizationParams: target.authorizationParams,
    });
    const update = {
      revision: row.revision,
      stateHash: hash('sha256', pending.state),
      browserHash: hash('sha256', credential.id),
      sealedPending: this.secrets.seal(row, 'sign-in', pending),
      problem: Prisma.DbNull,
    };
    await this.db.run(workspaceId, (tx) =>
      tx.connectionSignIn.upsert({
        where: { connectionId },
        create: { workspaceId, connectionId, ...update },
        update,
      }),
    );
    return authorizationUrl;
  }

  async attempt({ workspaceId, id: connectionId }: ConnectionRef): Promise<SignInAttempt> {
    const [attempt, connection] = await this.db.run(
      workspaceId,
      async (tx) =>
        [
          await tx.connectionSignIn.findUnique({ where: { connectionId } }),
          existing(await tx.connection.findUnique({ where: { id: connectionId } })),
        ] as const,
    );
    if (!attempt) return { state: 'none', problem: null };
    if (attempt.problem) return { state: 'failed', problem: attempt.problem as ErrorBody };
    return {
      state: !attempt.sealedPending && connection.revision > attempt.revision ? 'done' : 'waiting',
      problem: null,
    };
  }

  /** `actor` is whoever the returning browser is signed in as. */
  async finish(query: URLSearchParams, actor: Actor | undefined): Promise<void> {
    const { attempt, row, pending } = await this.claim(query.get('state') ?? '');
    try {
      if (actor?.userId !== row.ownerId || hash('sha256', actor.credential.id) !== attempt.browserHash) {
        throw forbidden(
          'sign_in_other_browser',
          'The sign-in came back to another browser than the one that began it, so nothing was saved.',
          `Open Roost at ${this.settings.publicUrl}, and do both steps in one browser.`,
        );
      }
      const network = await this.network.guardFor(row.workspaceId);
      const clients = this.stores.clientsOf(row.workspaceId, row.ownerId);
      await this.store(
        attempt,
        await finishSignIn(pending, query, { network, tls: this.targets.tlsOf(row), clients }),
      );
    } catch (error) {
      const { code, message, fix } =
        error instanceof RoostError
          ? error
          : invalid('sign_in_failed', 'Roost could not complete the sign-in.', AGAIN);
      const data = { problem: storableJson({ code, message, fix }) };
      await this.db.run(row.workspaceId, (tx) =>
        tx.connectionSignIn.updateMany({ where: { stateHash: attempt.stateHash }, data }),
      );
      throw error;
    }
  }

  /** Uses the state up, whatever comes of it. */
  private async claim(
    state: string,
  ): Promise<{ attempt: ConnectionSignIn; row: ConnectionRow; pending: PendingSignIn }> {
    const unknown = invalid(
      'sign_in_used',
      'This sign-in was already used, or a newer one replaced it.',
      AGAIN,
    );
    const workspaceId = Id.safeParse(state.split('.')[0]).data;
    if (!workspaceId) throw unknown;
    return this.db.run(workspaceId, async (tx) => {
      const stateHash = hash('sha256', state);
      const attempt = await tx.connectionSignIn.findUnique({ where: { stateHash } });
      const where = { stateHash, sealedPending: { not: null } };
      const { count } = await tx.connectionSignIn.updateMany({ where, data: { sealedPending: null } });
      if (!attempt?.sealedPending || count === 0) throw unknown;
      const row = existing(await tx.connection.findUnique({ where: { id: attempt.connectionId } }));
      return {
        attempt,
        row,
        pending: this.secrets.open<PendingSignIn>(row, 'sign-in', attempt.sealedPending),
      };
    });
  }

  private async store(
    { workspaceId, connectionId: id, revision }: ConnectionSignIn,
    grant: Grant,
  ): Promise<void> {
    const changed = await this.changes.commit(workspaceId, async (tx, affects) => {
      const row = existing(await lockConnection(tx, id));
      if (row.revision !== revision)
        throw conflict(
          'connection_changed',
          'The connection was changed during the sign-in, so nothing was saved.',
          AGAIN,
        );
      await this.stores.replace(tx, row, grant);
      affects(...(await botsGranted(tx, id)));
      const renewed = {
        revision: { increment: 1 },
        status: 'connecting',
        problem: Prisma.DbNull,
        ...newCheck(),
      };
      return tx.connection.update({ where: { id }, data: { ...renewed, ...this.usingOAuth(row) } });
    });
    this.signals.changed(changed);
  }

  /** A server that lists its tools to anyone is not known to use OAuth until now. */
  private usingOAuth(row: ConnectionRow): Prisma.ConnectionUpdateInput {
    if (row.kind !== MCP_KIND) return {};
    const stored = this.secrets.serverOf<McpServer>(row);
    const server = mergeServer(stored, { oauth: stored.oauth ?? {} });
    return { summary: summarize(server), sealedServer: this.secrets.seal(row, 'server', server) };
  }
}

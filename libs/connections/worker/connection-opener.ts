import { Injectable } from '@nestjs/common';
import type { HeldBot } from '#leases';
import { OAuthCredentials, type Ports, type ServerEntry } from '#mcp-client';
import type { Guard } from '#net';
import { Extensions, Log } from '#platform';
import { type ConnectionRow, infoOf, MCP_KIND } from '../connection-info.ts';
import { ConnectionNetwork } from '../connection-network.ts';
import { ConnectionSecrets } from '../connection-secrets.ts';
import { type ConnectionKind, elicitors, type KindContext } from '../hooks.ts';
import { entryOf, type McpServer } from '../server-settings.ts';
import { SignInTargets } from '../sign-in/sign-in-targets.ts';
import { TokenStores } from '../sign-in/token-stores.ts';
import { ServerSandboxes } from '../stdio/server-sandboxes.ts';

export interface OpenedConnection {
  entry: ServerEntry;
  ports: Ports;
  guard: Guard;
  credentials: OAuthCredentials | undefined;
  /** Tests and sessions must agree on it, since some servers list other tools with it. */
  elicitation: boolean;
  verify?: () => ReturnType<NonNullable<ConnectionKind['verify']>> | undefined;
  errorCodeOf?: ConnectionKind['errorCodeOf'];
  builtIn?: { kind: ConnectionKind; context: KindContext<unknown> };
}

/** Turns a stored connection into what the MCP client takes. Nothing here reads this machine's files or environment. */
@Injectable()
export class ConnectionOpener {
  constructor(
    private readonly secrets: ConnectionSecrets,
    private readonly network: ConnectionNetwork,
    private readonly targets: SignInTargets,
    private readonly stores: TokenStores,
    private readonly sandboxes: ServerSandboxes,
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  /** `workBot` is the bot whose working folder a stdio server gets. */
  async open(row: ConnectionRow, workBot?: HeldBot): Promise<OpenedConnection> {
    const connection = infoOf(row);
    const guard = await this.network.guardFor(row.workspaceId);
    const store = this.stores.tokensOf(row);
    const credentials =
      connection.auth === 'oauth'
        ? new OAuthCredentials(await this.targets.of(row), { network: guard, store })
        : undefined;
    const common = { guard, credentials, elicitation: this.extensions.of(elicitors).length > 0 };
    const log: Ports['log'] = (level, message) =>
      this.log[level === 'warn' ? 'warn' : 'debug'](message, { connectionId: row.id, botId: workBot?.botId });

    if (row.kind === MCP_KIND) {
      const server = this.secrets.serverOf<McpServer>(row);
      // The guard allows plain HTTP for pages, and the operator may have withdrawn this host since it was entered.
      if (server.url) guard.checkUrl(server.url);
      return {
        ...common,
        entry: entryOf(server, connection.options),
        ports: server.url
          ? { network: guard, credentials, log }
          : { spawn: this.sandboxes.spawnFor(connection, workBot), log },
      };
    }
    const kind = this.secrets.kindNamed(row.kind);
    const settings = this.secrets.serverOf(row);
    const context = { connection, settings, guard, credentials, grant: () => store.read() };
    return {
      ...common,
      entry: {
        ...connection.options,
        transport: 'in-process',
        app: kind.name,
        secrets: kind.describe(settings).secrets,
      },
      ports: { inProcess: () => kind.serve(context), log },
      builtIn: { kind, context },
      verify: () => kind.verify?.(context),
      errorCodeOf: (result) => kind.errorCodeOf?.(result),
    };
  }
}

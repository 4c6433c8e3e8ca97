import {
  ConnectionSecrets,
  ConnectionService,
  draftFromEntry,
  infoOf,
  MCP_KIND,
  type McpServer,
  summarize,
} from '#connections';
import { STOCK_FILES } from '#hermes';
import { readConfiguration, referencesOf, variablesIn, type WrittenEntry } from '#mcp-client';
import { Extends } from '#platform';
import { type Incoming, type Outgoing, type TransferPart, transferParts } from './parts.ts';

const ADD_AGAIN = 'Then add the server under Apps, by pasting its block from config.yaml.';
const IN_HERMES_FOLDER = /^(?:.*\/\.hermes(?:\/profiles\/[^/]+)?|\$\{HERMES_HOME\}|\.)\//;
const FLAG = /^--?[a-z][a-z-]{0,30}$/;

/** Hermes's `mcp_servers` are Roost's connections. */
@Extends(transferParts)
export class McpServersPart implements TransferPart {
  readonly title = 'MCP servers';

  constructor(
    private readonly connections: ConnectionService,
    private readonly secrets: ConnectionSecrets,
  ) {}

  async import(incoming: Incoming): Promise<void> {
    const { servers } = readConfiguration(
      (await incoming.readText(STOCK_FILES.config)) ?? '',
      STOCK_FILES.config,
    );
    for (const { name, entry, error } of servers) {
      await incoming.attempt(name, () =>
        error ? Promise.reject(error) : this.connect(incoming, name, entry),
      );
    }
  }

  async export(outgoing: Outgoing): Promise<void> {
    const { held, bot } = outgoing;
    const grants = await held.fenced((tx) =>
      tx.connectionGrant.findMany({ where: { botId: bot.id }, include: { connection: true } }),
    );
    const servers: [string, object][] = [];
    for (const { alias, enabled, connection } of grants) {
      if (connection.kind !== MCP_KIND || connection.ownerId !== bot.ownerId) {
        outgoing.notes.push(
          `The connection ${connection.name} is left out: it is built into Roost, or a colleague's.`,
        );
        continue;
      }
      const { tools, timeoutSeconds, connectTimeoutSeconds } = infoOf(connection).options;
      const server = this.secrets.serverOf<McpServer>(connection);
      const settings = {
        enabled: enabled && connection.enabled,
        tools,
        timeout: timeoutSeconds,
        connect_timeout: connectTimeoutSeconds,
      };
      servers.push([
        alias,
        {
          ...withPlaceholders(server, (...words) => outgoing.placeholder('MCP', alias, ...words)),
          ...settings,
        },
      ]);
    }
    if (servers.length === 0) return;
    outgoing.config.mcp_servers = Object.fromEntries(servers);
    outgoing.notes.push(
      "Roost's tool policies do not move with a server: Hermes calls its tools without asking.",
    );
  }

  private async connect(incoming: Incoming, name: string, entry: WrittenEntry): Promise<void> {
    const { bot, variables } = incoming;
    const needs = referencesOf(entry);
    const files = new Map<string, string>();
    for (const { path } of needs.files) {
      const inFolder = path.replace(IN_HERMES_FOLDER, '');
      const text = /^[/~]|\.\./.test(inFolder) ? undefined : await incoming.readText(inFolder);
      if (text) files.set(path, text);
      else incoming.note('file', name, `It needs the file ${path}. ${ADD_AGAIN}`);
    }
    const unset = needs.variables.filter((variable) => !variables[variable]);
    if (unset.length > 0)
      incoming.note('value', name, `It needs a value for ${unset.join(', ')}. ${ADD_AGAIN}`);
    if (unset.length > 0 || needs.files.some(({ path }) => !files.has(path))) return;

    const draft = await draftFromEntry(name, entry, { variables, files: Object.fromEntries(files) });
    const { auth } = await this.connections.create(
      { workspaceId: bot.workspaceId, userId: bot.ownerId },
      { ...draft, botIds: [bot.id] },
    );
    for (const variable of variablesIn(entry)) incoming.usedVariables.add(variable);
    incoming.count('connections');
    if (auth === 'oauth') incoming.note('sign_in', name, 'Sign in to it under Apps.');
    if (entry.args?.some((word) => /^[/~]/.test(word))) {
      incoming.note(
        'review',
        name,
        'Its command names a path on your own machine, which a hosted server does not have.',
      );
    }
  }
}

/** Keeps only what Roost also shows on screen, and flags. Any other value may be a key. */
function withPlaceholders(server: McpServer, placeholder: (...words: string[]) => string): object {
  const { url, command, args = [], token, oauth } = server;
  const { address } = summarize(server);
  const hidden = (values: object = {}): Record<string, string> =>
    Object.fromEntries(Object.keys(values).map((name) => [name, placeholder(name)]));
  if (!url) {
    const isShown = (word: string): boolean =>
      !server.secrets?.includes(word) && (FLAG.test(word) || address.split(' ').includes(word));
    return {
      command,
      args: args.map((word, index) => (isShown(word) ? word : placeholder(`ARG${index + 1}`))),
      env: hidden(server.env),
    };
  }
  return {
    url: address === URL.parse(url)?.href ? url : placeholder('URL'),
    transport: server.transport === 'sse' ? 'sse' : undefined,
    headers: { ...hidden(server.headers), ...(token && { Authorization: `Bearer ${placeholder('TOKEN')}` }) },
    auth: oauth && 'oauth',
    oauth: oauth && {
      client_id: oauth.clientId,
      client_secret: oauth.clientSecret && placeholder('CLIENT_SECRET'),
      scope: oauth.scope,
    },
    ssl_verify: server.ca && placeholder('CA_FILE'),
    client_cert: server.clientCert && placeholder('CERTIFICATE_FILE'),
    client_key: server.clientKey && placeholder('KEY_FILE'),
  };
}
